"""The comparison of survival across the groups of a study."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Protocol, Self, TypeVar

from engine.formatting import format_list
from engine.progress import Progress, scale_progress
from engine.results.result import Result
from engine.survival import messages
from engine.survival.comparison import MAX_GROUPS, ComparisonInputs, SurvivalComparison
from engine.survival.comparison_rows import add_comparison
from engine.survival.design_matrices import Stratum
from engine.survival.formulas import GROUP
from engine.survival.timing import Schedule


class SurvivalSample(Protocol):
    @property
    def comparison_inputs(self) -> ComparisonInputs: ...

    @property
    def schedule(self) -> Schedule: ...

    @property
    def occasions_key(self) -> Hashable:
        """Equal for samples that have the same occasions at the same times."""

    @classmethod
    def pool(cls, samples: Sequence[Self]) -> Self:
        """Return `samples`, whose `occasions_key` is equal, as one."""

    def build_stratum(self, name: str, schedule: Schedule) -> Stratum:
        """Return the sample's likelihood on the sampled occasions of `schedule`, which include its own."""


SampleType = TypeVar("SampleType", bound=SurvivalSample)


def add_group_comparison(result: Result, samples: Mapping[str, SampleType], model_family: str) -> Result:
    """Return the `result` of a study in groups with the comparison of its `samples`, by name, left pending."""
    comparison = _build_comparison(samples, model_family)
    if comparison is None:
        return result
    notes = []
    survival_terms, capture_terms, interactions = comparison.inputs.terms
    if len(samples) > MAX_GROUPS and GROUP in {*(survival_terms or ()), *(capture_terms or ())}:
        notes.append(messages.TOO_MANY_GROUPS_TO_COMPARE.build(count=len(samples), limit=MAX_GROUPS))
    elif interactions and comparison.group_strata and not comparison.allows_interactions:
        notes.append(messages.TOO_MANY_INTERACTIONS.build())
    add_pooled_rows = result.pending_comparison

    def compare_models(result: Result, progress: Progress) -> Result:
        if add_pooled_rows is not None:
            result = add_pooled_rows(result, scale_progress(progress, 0, 0.3))
        return add_comparison(comparison, result, scale_progress(progress, 0.3, 1))

    return replace(
        result,
        notes=(*result.notes, *notes),
        capabilities=(*result.capabilities, comparison),
        pending_comparison=compare_models,
    )


def _build_comparison(samples: Mapping[str, SampleType], model_family: str) -> SurvivalComparison | None:
    """None if the groups have too many different sets of occasions.

    An occasion counts as sampled for every group that has it if any of them has a catch, as in the program MARK.
    """
    names_by_occasions = defaultdict[Hashable, list[str]](list)
    for name, sample in samples.items():
        names_by_occasions[sample.occasions_key].append(name)
    if len(names_by_occasions) > MAX_GROUPS:
        return None
    first_sample = next(iter(samples.values()))
    pooled_strata = []
    schedules: dict[str, Schedule] = {}
    for names in names_by_occasions.values():
        pooled = first_sample.pool([samples[name] for name in names])
        pooled_name = messages.ALL_GROUPS if len(names) == len(samples) else format_list(names, max_items=3)
        pooled_strata.append(pooled.build_stratum(pooled_name, pooled.schedule))
        schedules |= dict.fromkeys(names, pooled.schedule)
    group_strata = []
    if 1 < len(samples) <= MAX_GROUPS:
        group_strata = [sample.build_stratum(name, schedules[name]) for name, sample in samples.items()]
    return SurvivalComparison(model_family, first_sample.comparison_inputs, pooled_strata, group_strata)
