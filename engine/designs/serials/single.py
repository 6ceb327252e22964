"""Every estimate for one run of serial numbers."""

from dataclasses import dataclass, replace
from functools import cached_property

from engine.designs.serials import messages
from engine.designs.serials.bootstrap import Bootstrap, BootstrapInterval
from engine.designs.serials.checks import CheckFailure, UniformityChecks
from engine.designs.serials.dates import estimate_issue_rate
from engine.designs.serials.first_serial import list_plausible_firsts
from engine.designs.serials.models import KnownFirst, UnknownFirst
from engine.designs.serials.runs import RunStatistics, SerialRun
from engine.designs.serials.schema import SerialInputs
from engine.designs.serials.simulation import SerialSimulator
from engine.designs.serials.uneven_sampling import UnevenRun
from engine.designs.serials.widening import adjust_for_any_start, adjust_for_masked_digits, adjust_for_uneven_sampling
from engine.errors import SuggestedFix
from engine.inference.intervals import ExactInterval, IntervalMethod
from engine.notes import Note
from engine.numerics.arrays import FloatArray
from engine.progress import NO_PROGRESS
from engine.results import likelihood_rows
from engine.results.estimates import Headline, Row, Summary, index_by_key
from engine.results.result import Result
from engine.settings import Settings


@dataclass(frozen=True)
class SerialDetails:
    """What the views of one run need."""

    run: SerialRun
    first: int | None
    """The ordinal of the first serial, stated or inferred; None if it is unknown."""
    checks: UniformityChecks
    failures: tuple[CheckFailure, ...]

    @property
    def sample_size(self) -> int:
        return self.run.distinct.size

    @property
    def origin(self) -> int:
        """The ordinal of the first serial or, if that is unknown, of the smallest seen."""
        return int(self.run.distinct[0]) if self.first is None else self.first

    @cached_property
    def positions(self) -> FloatArray:
        """The distinct serials on the scale of N: sorted, and counted from 1 at the `origin`."""
        return (self.run.distinct - self.origin + 1).astype(float)


def analyse_single_run(
    statistics: RunStatistics,
    checks: UniformityChecks,
    uneven_run: UnevenRun | None,
    inputs: SerialInputs,
    settings: Settings,
) -> Result:
    """Return the full result for the one run in `statistics`. `inputs` supplies the options."""
    (run,) = statistics.runs
    first = int(statistics.firsts[0]) if statistics.has_first[0] else None
    details = SerialDetails(run, first, checks, tuple(checks.list_failures()))
    if first is None and details.sample_size < 2:
        raise messages.ONE_SERIAL_UNKNOWN_FIRST.build()
    range_model = UnknownFirst(float(details.sample_size), float(statistics.ranges[0]))
    model = range_model if first is None else KnownFirst(float(details.sample_size), float(statistics.spans[0]))

    exact = ExactInterval.from_confidence(settings.confidence)
    estimate = float(model.estimate_goodman())
    se = float(model.compute_goodman_se()) if isinstance(model, KnownFirst) else None
    goodman_row = Row(*messages.GOODMAN_ROW, estimate, se)
    exact_row = likelihood_rows.build_exact_row(exact.compute_limits(model), settings, "goodman")
    headline = Headline.from_rows(goodman_row, exact_row, "exact")
    summary = Summary(seen=details.sample_size, headline=headline, rows=index_by_key(goodman_row, exact_row))
    interval_methods: dict[str, IntervalMethod] = {"exact": exact}
    serial_first = None if first is None else run.to_serial(first)
    method = messages.describe_method(details.sample_size, run.printed.min(), run.printed.max(), serial_first)

    is_first_inferred = bool(statistics.is_first_inferred[0])
    if is_first_inferred:
        summary = adjust_for_any_start(summary, exact.compute_limits(range_model) if details.sample_size > 1 else None)
        method = method.with_sentences(messages.ANY_START.explanation)
    even_upper = summary.headline.upper
    summary = adjust_for_uneven_sampling(summary, uneven_run, settings.confidence)
    notes = _build_notes(details, estimate, settings.confidence)
    if summary.headline.upper > even_upper:
        notes.insert(0, messages.UNEVEN_RUN.build(messages.DECLARE_RANDOM, even_upper=even_upper))
        method = method.with_sentences(messages.UNEVEN_SAMPLING_PROCEDURE)
    summary = adjust_for_masked_digits(summary, inputs.masked_digit_count, int(statistics.unknown_end_counts[0]))

    rows = [*summary.rows.values(), likelihood_rows.build_mle_row(model.mle)]
    if first is not None:
        shortest = ExactInterval(0, 1 - settings.confidence)
        interval_methods["shortest"] = shortest
        rows.append(likelihood_rows.build_interval_row(*messages.SHORTEST_ROW, shortest.compute_limits(model)))

    result = Result(
        settings=settings,
        method=method,
        seen=details.sample_size,
        headline=summary.headline,
        rows=index_by_key(*rows),
        notes=tuple(notes),
        likelihood=model,
        experiment=model,
        interval_methods=interval_methods,
        estimators={"goodman": lambda outcomes: outcomes.estimate_goodman(), "mle": lambda outcomes: outcomes.mle},
        simulator=SerialSimulator(model, exact, is_first_inferred),
        capabilities=(details,),
    )
    result = likelihood_rows.with_posterior(result, NO_PROGRESS)
    return result if first is None else _with_bootstrap(result, details, inputs)


def _with_bootstrap(result: Result, details: SerialDetails, inputs: SerialInputs) -> Result:
    bootstrap = Bootstrap.from_sample_size(details.sample_size)
    if inputs.resamples is not None:
        bootstrap = bootstrap.simulate(inputs.resamples, inputs.seed)
    lower_rank, upper_rank = bootstrap.find_percentile_ranks(result.settings.confidence)
    mle_interval = BootstrapInterval(lower_rank, upper_rank, uses_goodman=False)
    goodman_interval = BootstrapInterval(lower_rank, upper_rank, uses_goodman=True)
    mle_row = likelihood_rows.build_interval_row(
        *messages.BOOTSTRAP_MLE_ROW, mle_interval.compute_limits(details.positions)
    )
    lower, upper = map(float, goodman_interval.compute_limits(details.positions))
    goodman_row = Row(*messages.BOOTSTRAP_GOODMAN_ROW, lower=lower, upper=upper, estimate_key="goodman")
    return replace(
        result,
        rows={**result.rows, **index_by_key(mle_row, goodman_row)},
        interval_methods={**result.interval_methods, mle_row.key: mle_interval, goodman_row.key: goodman_interval},
        capabilities=(*result.capabilities, bootstrap),
    )


def _build_notes(details: SerialDetails, estimate: float, confidence: float) -> list[Note]:
    # If the user has said that the serials count from 1, the last serial is the estimate itself.
    is_last_serial_evident = details.run.first == 1 and details.run.step == 1
    notes = [] if is_last_serial_evident else [_build_first_serial_note(details, estimate)]
    if details.sample_size == 1:
        notes.append(messages.ONE_SERIAL.build())
    rate = estimate_issue_rate(details.run.ordinals, details.run.dates, confidence)
    if rate is not None:
        notes.append(rate.to_note("month"))
    return notes


def _build_first_serial_note(details: SerialDetails, estimate: float) -> Note:
    """State the first and last serials that `estimate` implies and, if the first was inferred, offer to state it."""
    run = details.run
    minimum, maximum = run.distinct[0], run.distinct[-1]
    if details.first is None:
        template = messages.UNKNOWN_FIRST if run.first is None else messages.INFERRED_UNKNOWN_FIRST
        end_gap = (estimate - 1 - int(maximum - minimum)) / 2
        first, last = max(minimum - end_gap, 0), maximum + end_gap
    else:
        template = messages.KNOWN_FIRST
        first, last = details.first, details.first + (estimate - 1)
    fixes = []
    if run.first == "auto":
        candidates = list_plausible_firsts(
            details.sample_size, int(run.to_serial(minimum)), int(run.to_serial(maximum))
        )
        fixes = [
            SuggestedFix(messages.STATE_FIRST_LABEL.format(first=serial), {"first": serial}) for serial in candidates
        ]
    note = template.build(*fixes, first=run.to_serial(first), last=run.to_serial(last))
    if run.first == "auto":
        return messages.append_sentence(note, messages.STATE_FIRST)
    return note
