import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from engine import estimate
from engine.lincoln_petersen.analysis import TwoSample
from engine.progress import NO_PROGRESS
from gui.document import drafts
from gui.document.state import DesignState
from gui.workers import analysis_job
from gui.workers.analysis_job import AnalysisCache, run_analysis
from tests.benchmarks import studies


@pytest.fixture
def slow_steps(monkeypatch):
    """Makes every step count as slow, so that it publishes an intermediate output."""
    monkeypatch.setattr(analysis_job, "_SLOW_STEP_SECONDS", -1)


def run_study(study, cache):
    """Return the intermediate outputs and the final one."""
    outputs = []
    final = run_analysis(study["design"], DesignState(drafts.from_study(study)), cache, NO_PROGRESS, outputs.append)
    return outputs, final


def test_rapid_edits_never_display_a_stale_result(user):
    field = user.find_widget("marked")
    displayed = []

    def record_output():
        if user.page.output is not None:
            displayed.append((field.value, user.page.output.result.get_capability(TwoSample).marked))

    user.page.output_changed.connect(record_output)
    for edit_index in range(3000):
        field.stepBy(1)
        if edit_index % 7 == 0:
            QApplication.processEvents()
        if edit_index % 500 == 0:
            user.wait_until_idle()
    user.wait_until_idle()
    assert len(displayed) >= 7
    assert all(typed == analysed for typed, analysed in displayed)
    expected = estimate({"design": "two-sample", "marked": 3300, "caught": 250, "recaptured": 12})
    assert user.headline == expected.estimate_text


def test_a_slow_comparison_is_preceded_by_the_headline(slow_steps):
    study = {"design": "histories", "histories": {"100": 20, "010": 18, "001": 22, "110": 6, "111": 3}}
    outputs, final = run_study(study, AnalysisCache())
    assert outputs[0].result.pending_comparison and outputs[0].result.headline == final.result.headline
    assert final.result.as_dict() == estimate(study).as_dict()


def test_no_intermediate_output_has_the_previous_view_or_lacks_a_note(slow_steps, monkeypatch):
    monkeypatch.setattr(studies, "GENERATOR", np.random.default_rng(3))
    cache = AnalysisCache()
    run_study(studies.simulate_study("histories", "usual"), cache)
    outputs, _ = run_study(studies.simulate_study("covariates", "usual"), cache)
    assert {output.view.key for output in outputs if output.view_output.figure} <= {"estimate"}
    assert all(any(note.code == "covariates-in-headline" for note in output.result.notes) for output in outputs)


def test_the_table_is_disabled_after_a_cancelled_comparison(user, monkeypatch):
    user.window.document.set_draft("lists", drafts.from_study(studies.simulate_lists(300, 3)), "test")
    user.wait_until_idle()
    monkeypatch.setattr(analysis_job, "_SLOW_STEP_SECONDS", -1)
    user.page.output_changed.connect(lambda: user.page.output and user.window.worker.cancel())
    user.window.document.set_draft("lists", drafts.from_study(studies.simulate_lists(500, 3)), "test")
    user.wait_until_idle()
    assert user.page.output.result.pending_comparison
    assert user.page.headline.isEnabled() and not user.page.tables.isEnabled()
