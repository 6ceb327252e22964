"""Validate a study's JSON object and fit its design."""

from dataclasses import replace

from engine.cache import Cache
from engine.design import Design
from engine.errors import StudyError
from engine.groups.caching import SupportsCache
from engine.notes import Note
from engine.options import CUTOFF
from engine.progress import NO_PROGRESS, Progress
from engine.results import messages
from engine.results.calibrated import calibrate_result
from engine.results.quantities import DIVISOR_KEYS, Divisors
from engine.results.result import Result, Sample
from engine.settings import Settings
from engine.study.migrations import migrate_study
from engine.study.outline import check_outline
from engine.validation import RawFields, parse_optional_count, parse_text


def fit(fields: RawFields, progress: Progress = NO_PROGRESS, cache: Cache | None = None) -> Result:
    """Return the headline of the study `fields`. `Result.compare_models` and `Result.with_coverage` add the rest.

    Given the same `cache` as in the previous call, only the groups that have changed are fitted again.
    """
    design = check_outline(fields)
    fields = migrate_study({key: value for key, value in fields.items() if key != "window"})
    if not design.measure.is_count:
        _reject_count_inputs(design, fields)
    sample = _parse_sample(design, fields, cache)
    if cache is not None and isinstance(sample, SupportsCache):
        sample = sample.with_cache(cache)
    settings = Settings.from_fields(design.key, sample.describe(), fields, design.measure)
    input_notes = [*_build_cutoff_notes(design, settings), *_parse_import_notes(fields)]
    divisors = Divisors.from_fields(fields)

    def annotate(result: Result) -> Result:
        # A result with groups is calibrated and divided where its total is formed.
        if result.groups is None:
            result = divisors.apply_to_result(calibrate_result(result, design.get_calibration(sample)))
        return replace(result, notes=(*result.notes, *input_notes))

    fitted = sample.fit(settings, progress)
    if fitted.pending_comparison is None:
        return annotate(fitted)
    return replace(annotate(fitted), pending_comparison=lambda _, progress: annotate(fitted.compare_models(progress)))


def _reject_count_inputs(design: Design, fields: RawFields) -> None:
    """Only a count can be added up or divided by an area."""
    for inputs in (fields, *(design.get_groups(fields) or {}).values()):
        for key in ("total", *DIVISOR_KEYS):
            if inputs.get(key):
                raise StudyError(key, messages.NOT_A_COUNT.format(measure=design.measure.name.lower()))


def _parse_sample(design: Design, fields: RawFields, cache: Cache | None) -> Sample:
    """Return the sample, grouped or not."""
    if fields.get("groups") is None:
        return design.parse(fields)
    if fields.get(design.data_keys[0]) is not None:
        raise StudyError("groups", f"Give either “groups” or “{design.data_keys[0]}”, not both.")
    if design.has_series:
        return design.parse(fields)
    from engine.groups.fitting import fit_sequentially  # noqa: PLC0415 - keeps SciPy out of start-up
    from engine.groups.sample import GroupedSample, parse_groups  # noqa: PLC0415

    shared_fields = {key: fields[key] for key in design.keys if key in fields}
    return GroupedSample(
        parse_groups(fields["groups"], design, shared_fields, cache),
        design.analysis.fit_groups or fit_sequentially,
        cache or Cache(),
        Divisors.from_fields(fields),
        parse_optional_count(fields.get("distinct_seen"), "distinct_seen", minimum=1),
        is_total_requested=fields.get("total") is True,
        extend_groups=design.analysis.extend_groups,
    )


def _build_cutoff_notes(design: Design, settings: Settings) -> list[Note]:
    """Every interval is labelled with the confidence level, so warn if the chosen cutoff implies another."""
    if CUTOFF not in design.options or settings.cutoff_matches_confidence:
        return []
    note = messages.CUTOFF_MISMATCH.build(
        messages.RESET_CUTOFF,
        cutoff=settings.cutoff,
        implied_confidence=1 - settings.cutoff_error_rate,
        confidence=settings.confidence,
    )
    return [note]


def _parse_import_notes(fields: RawFields) -> list[Note]:
    texts = fields.get("import_notes", ())
    if not isinstance(texts, list | tuple):
        raise StudyError("import_notes", "It must be a list of sentences.")
    return [messages.IMPORT.build(text=parse_text(text, "import_notes")) for text in texts]
