import math
import threading
import time

import pytest
from PySide6.QtWidgets import QProgressBar

from gui.workers.worker import ANALYSIS_KEY, Worker, describe_error


@pytest.fixture
def worker(application):
    instance = Worker()
    yield instance
    instance.stop()


def start_endless_job(worker, key, callback):
    started = threading.Event()

    def run_forever(progress):
        started.set()
        while True:
            progress(0.5)
            time.sleep(0.001)

    worker.submit(key, run_forever, callback, callback)
    started.wait()


def test_a_job_runs_on_the_worker_thread_and_its_callback_on_the_gui_thread(worker, qtbot):
    threads = []
    worker.submit(
        "a",
        lambda _: threading.current_thread(),
        lambda job_thread: threads.extend([job_thread, threading.current_thread()]),
        pytest.fail,
    )
    qtbot.waitUntil(lambda: bool(threads))
    assert [thread.name for thread in threads] == ["engine", "MainThread"]


def test_a_new_job_supersedes_the_one_with_the_same_key(worker, qtbot):
    results = []
    start_endless_job(worker, "a", results.append)
    worker.submit("a", lambda _: "new", results.append, results.append)
    qtbot.waitUntil(lambda: worker.is_idle)
    assert results == ["new"]


def test_intermediate_results_arrive_in_order_before_the_final_one(worker, qtbot):
    def publish_twice(_progress, publish):
        publish(1)
        publish(2)
        return 3

    results = []
    worker.submit_analysis(publish_twice, results.append, pytest.fail)
    qtbot.waitUntil(lambda: worker.is_idle)
    assert results == [1, 2, 3]


def test_a_long_analysis_does_not_block_a_save(worker, qtbot):
    results = []
    start_endless_job(worker, ANALYSIS_KEY, results.append)
    worker.submit("save", lambda _: "saved", results.append, results.append)
    qtbot.waitUntil(lambda: results == ["saved"])


def test_an_analysis_delays_a_low_priority_job_for_a_limited_time(worker, qtbot, monkeypatch):
    monkeypatch.setattr("gui.workers.worker._MAX_LOW_PRIORITY_DELAY_SECONDS", math.inf)
    results = []
    start_endless_job(worker, ANALYSIS_KEY, results.append)
    worker.submit("recovery", lambda _: "copied", results.append, results.append, is_low_priority=True)
    worker.submit("save", lambda _: "saved", results.append, results.append)
    qtbot.waitUntil(lambda: results == ["saved"])
    monkeypatch.undo()
    qtbot.waitUntil(lambda: results == ["saved", "copied"])


def test_an_exception_becomes_a_message_and_the_next_job_runs(worker, qtbot):
    results = []
    worker.submit("a", lambda _: 1 / 0, results.append, lambda error: results.append(describe_error(error)))
    worker.submit("b", lambda _: "alive", results.append, results.append)
    qtbot.waitUntil(lambda: worker.is_idle)
    assert "could not work this out (ZeroDivisionError" in results[0]
    assert results[1] == "alive"


def start_long_simulation(user):
    user.select_option("design", "Repeated samples")
    user.window.document.set_settings({"view": "what-if", "what-if.runs": 1_000_000})
    user.qtbot.waitUntil(user.window.findChild(QProgressBar).isVisible)


def test_a_long_job_shows_progress_and_can_be_cancelled(user):
    start_long_simulation(user)
    assert user.find_widget("headline").isEnabled()
    user.click_button("Cancel")
    assert not user.window.findChild(QProgressBar).isVisible()
    assert user.figure is None


def test_closing_during_a_long_job_ends_the_thread(user):
    start_long_simulation(user)
    assert user.window.close()
    assert "engine" not in [thread.name for thread in threading.enumerate()]
