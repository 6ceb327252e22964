"""The worker's main job: from a `DesignState` to its `AnalysisOutput`. No Qt."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from engine.api import fit
from engine.cache import Cache
from engine.designs import DESIGNS
from engine.errors import StudyError
from engine.notes import Note
from engine.progress import Progress
from engine.results.result import Result
from engine.table.reasons import Reason
from gui.document import drafts
from gui.document.drafts import Draft, TableData
from gui.document.state import DesignState, Pin
from gui.figures.description import Figure
from gui.figures.views import View
from gui.figures.views.context import Control, PinnedResult
from gui.workers.analysis_output import (
    PLACEHOLDER_VIEW,
    AnalysisOutput,
    ViewOutput,
    draw_view,
    select_pins,
    select_view,
)

if TYPE_CHECKING:
    from engine.importing.derivation import Derivation

PublishOutput = Callable[[AnalysisOutput], None]

_PENDING_MESSAGE = "Working…"
# Displaying an intermediate output costs a repaint, which is not worthwhile for a shorter step.
_SLOW_STEP_SECONDS = 0.05


@dataclass
class AnalysisCache:
    """What a tab reuses between runs, so that a change of view fits nothing again. A cancelled run updates it too."""

    draft: Draft | None = None
    study: Mapping[str, Any] = field(default_factory=dict)
    results: dict[str | None, Result] = field(default_factory=dict)
    """For `draft`: the study's result under None, and the open group's under its name."""
    views: dict[str, list[View]] = field(default_factory=dict)
    """By design, for the last complete result. The tabs keep these while the inputs are invalid or being analysed."""
    group_cache: Cache = field(default_factory=Cache)
    pin_cache: Cache = field(default_factory=Cache)
    suggestion_cache: Cache = field(default_factory=Cache)


def analyse_pins(pins: Sequence[Pin], progress: Progress, cache: Cache) -> list[PinnedResult]:
    def analyse_pin(pin: Pin) -> PinnedResult:
        try:
            study = drafts.to_study(DESIGNS[pin.design], pin.draft, progress)
            return PinnedResult(pin.label, fit(study, progress).with_coverage(progress))
        except StudyError as error:
            raise StudyError("pins", f"The pin “{pin.label}” is damaged; remove it. {error.reason}") from error

    return cache.get_or_compute("pins", None, pins, lambda uncached: map(analyse_pin, uncached))


def run_analysis(
    design: str, state: DesignState, cache: AnalysisCache, progress: Progress, publish: PublishOutput
) -> AnalysisOutput:
    """Fit the study, compare its models, draw the active view and compute coverage.

    `publish` receives an intermediate output whenever a step after the fit is slow or the view has a preview.
    """
    return _AnalysisRun(AnalysisOutput(design, state), cache, progress, publish).run()


class _AnalysisRun:
    def __init__(
        self, output: AnalysisOutput, cache: AnalysisCache, progress: Progress, publish: PublishOutput
    ) -> None:
        self._output = output
        self._cache = cache
        self._progress = progress
        self._publish = publish
        self._design = DESIGNS[output.design]
        self._state = output.design_state
        self._group_name: str | None = None

    def run(self) -> AnalysisOutput:
        try:
            pins = analyse_pins(self._state.pins, self._progress, self._cache.pin_cache)
            self._output = replace(self._output, study_pins=pins, pins=pins)
            self._fit_study()
            self._fit_open_group()
        except StudyError as error:
            self._output = replace(self._output, error=error)
        self._attach_inputs()
        if self._output.error is None:
            self._finish_result(self._cache.results[self._group_name])
        else:
            if self._design.key not in self._cache.views:
                self._cache_views()
            self._attach_views()
            if not self._output.view.needs_data:
                self._draw_view()
        return self._output

    def _fit_study(self) -> None:
        cache, draft = self._cache, self._state.draft
        if draft is not cache.draft or not cache.results:
            cache.results = {}
            cache.study = drafts.to_study(self._design, draft, self._progress)
            cache.results = {None: fit(cache.study, self._progress, cache.group_cache)}
            cache.draft = draft

    def _fit_open_group(self) -> None:
        name = self._state.settings.get("group")
        study_result = self._cache.results[None]
        if study_result.groups is None or not isinstance(name, str):
            return
        group = study_result.groups.by_name.get(name)
        if group is not None and group.analyse is not None:
            if name not in self._cache.results:
                self._cache.results = {None: study_result, name: group.analyse(self._progress)}
            self._group_name = name
            (pins,) = self._cache.pin_cache.get_or_compute(
                "group",
                name,
                [self._state.pins],
                lambda _: [select_pins(self._output.study_pins, name, self._progress)],
            )
            self._output = replace(self._output, pins=pins)

    def _finish_result(self, result: Result) -> None:
        if result.pending_comparison is not None:
            self._set_result(result)
            self._attach_views()
            result = result.compare_models(self._make_step_progress())
        self._set_result(result)
        self._cache_views()
        self._attach_views()
        # Coverage is fast with a flat prior. With any other it can take seconds, so the view is drawn first.
        if result.settings.prior.is_flat:
            result = result.with_coverage(self._progress)
            self._set_result(result)
        self._draw_view()
        result_with_coverage = result.with_coverage(self._make_step_progress())
        self._set_result(result_with_coverage)
        if result_with_coverage is not result and self._output.view.key == "intervals":
            # This view marks low coverage.
            self._draw_view()

    def _set_result(self, result: Result) -> None:
        self._cache.results[self._group_name] = result
        self._output = replace(self._output, study_result=self._cache.results[None], result=result)

    def _attach_inputs(self) -> None:
        self._output = replace(self._output, study=self._cache.study)
        if isinstance(data := self._state.draft.data, TableData):
            derivation = drafts.derive_inputs(self._design, data, self._progress)
            self._output = replace(self._output, derivation=derivation, suggestions=self._suggest_designs(derivation))

    def _suggest_designs(self, derivation: "Derivation") -> list[Note]:
        """The suggestions depend on the columns, so they are cached until those change or the rows double."""
        from engine.importing.design_matching import suggest_designs  # noqa: PLC0415 - not needed at start-up
        from engine.importing.sample import TableSample  # noqa: PLC0415

        dataset = derivation.dataset

        def compute(_: object) -> list[list[Note]]:
            sample = TableSample(dataset, derivation.reasons[""] == Reason.KEPT)
            return [suggest_designs(dataset, sample, DESIGNS.values(), self._design) if sample.row_count else []]

        context = self._design.key, dataset.columns, dataset.origin, dataset.table.row_count.bit_length()
        return self._cache.suggestion_cache.get_or_compute("suggestions", context, [None], compute)[0]

    def _cache_views(self) -> None:
        from gui.designs import list_views  # noqa: PLC0415 - it loads SciPy

        self._cache.views[self._design.key] = list_views(self._design, self._output.result)

    def _attach_views(self) -> None:
        views = self._cache.views.get(self._design.key, [PLACEHOLDER_VIEW])
        self._output = replace(self._output, views=views, view=select_view(views, self._state))

    def _draw_view(self) -> None:
        controls: list[Control] = []

        def publish_preview(figure: Figure) -> None:
            self._output = replace(self._output, view_output=ViewOutput(figure, tuple(controls), is_preview=True))
            self._publish(self._output)

        self._output = replace(self._output, view_output=None)
        context = self._output.build_view_context(self._make_step_progress(controls))
        view_output = draw_view(self._output.view, replace(context, controls=controls, preview=publish_preview))
        self._output = replace(self._output, view_output=view_output)

    def _make_step_progress(self, controls: Sequence[Control] = ()) -> Progress:
        """Return a `Progress` that publishes the output so far, once, when its step exceeds `_SLOW_STEP_SECONDS`."""
        deadline = time.monotonic() + _SLOW_STEP_SECONDS
        is_published = False

        def report_progress(fraction: float) -> None:
            nonlocal is_published
            self._progress(fraction)
            if not is_published and time.monotonic() > deadline:
                is_published = True
                placeholder = ViewOutput(None, tuple(controls), _PENDING_MESSAGE, is_preview=True)
                self._publish(replace(self._output, view_output=self._output.view_output or placeholder))

        return report_progress
