"""The sample simulator and the formula steps that the designs with survival share."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from numpy.random import Generator

from engine.loglinear.teaching import count_by_times_seen, format_histories
from engine.numerics.arrays import BoolArray
from engine.reporting.formula_steps import Step, format_terms, format_tex
from engine.results.estimates import Row
from engine.results.result import Result
from engine.simulation.sampling import Counts
from engine.simulation.violations import AssumptionViolations
from engine.survival import messages
from engine.survival.simulation import PopulationParameters, SurvivalSimulator, simulate_histories

_EXTRA_EFFORT_FACTOR = 1.25
CJS_STEPS = (
    Step(
        "An animal survives each interval with chance φ and is caught with chance p. Its chance of being caught again:",
        r"\lambda_i = \phi_i\,(p_{i+1}+(1-p_{i+1})\,\lambda_{i+1})",
    ),
    Step(
        "Of R released, r are caught again. Of the marked caught now or later, m are caught now and z are not.",
        r"r_i\sim\text{Binomial}(R_i,\lambda_i), \quad "
        r"m_i\sim\text{Binomial}\left(m_i+z_i,\frac{p_i}{p_i+(1-p_i)\lambda_i}\right)",
    ),
)


@dataclass(frozen=True, eq=False)
class EncounterSimulator:
    """A `SampleSimulator` of capture histories in which some animals are not released."""

    present: BoolArray
    counts: Counts
    lost: Counts
    other_inputs: Mapping[str, Any]
    """The study's data keys other than the histories and the animals not released."""
    parameters: PopulationParameters | None
    """None if no model was fitted."""
    first_counted_occasion: int = 0
    """Only the captures from this occasion on belong to the population that the headline estimates."""
    extra_sampling_label: ClassVar = "Try with more effort"

    @property
    def counts_by_category(self) -> dict[str, int]:
        present = self.present[:, self.first_counted_occasion :]
        return count_by_times_seen(present, self.counts, ("Caught {}×", "Caught {}× or more"))

    @property
    def inputs(self) -> dict[str, Any]:
        counts = Counter[str]()
        lost = Counter[str]()
        histories = format_histories(self.present)
        for history, count, lost_count in zip(histories, self.counts.tolist(), self.lost.tolist(), strict=True):
            counts[history] += count
            if lost_count:
                lost[history] += lost_count
        return {"histories": dict(counts), "lost": dict(lost), **self.other_inputs}

    def resample(self, true_size: int, generator: Generator) -> Self:
        if self.parameters is None:
            raise messages.NO_MODEL_TO_SIMULATE.build()
        records, lost = simulate_histories(self.parameters, true_size, AssumptionViolations(), generator)
        return replace(self, present=records.present, counts=records.counts, lost=lost)

    def with_extra_sampling(self, true_size: int, generator: Generator) -> Self:
        """Repeat the study with more effort. A further occasion would bring further animals, and change `true_size`."""
        if self.parameters is None:
            raise messages.NO_MODEL_TO_SIMULATE.build()
        p = 1 - (1 - self.parameters.p) ** _EXTRA_EFFORT_FACTOR
        return replace(self, parameters=replace(self.parameters, p=p)).resample(true_size, generator)


def get_parameters(result: Result) -> PopulationParameters | None:
    return result.simulator.parameters if isinstance(result.simulator, SurvivalSimulator) else None


def format_series_tex(row: Row, key: str) -> str:
    """Return the estimates of the series `key` of `row`, separated by commas."""
    series = next(series for series in row.series if series.key == key)
    return format_terms((format_tex(entry.estimate if entry else None) for entry in series.entries), r",\ ")


def build_survival_step(row: Row, text: str) -> Step:
    return Step(text, rf"\hat\phi = {format_series_tex(row, 'survival')}")
