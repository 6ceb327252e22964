"""Timings of the real window: keystroke to repainted plot, files, stalls of the GUI thread, and memory."""

import json
import tempfile
import time
from functools import cache, partial
from itertools import cycle
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QSlider, QWidget

from engine.designs import DESIGNS
from engine.importing.formats.source import Source
from engine.importing.pipeline import propose_import
from engine.reporting.spreadsheet import format_csv
from gui.document import drafts
from gui.document.style import PageSetup
from gui.figures.drawing import export
from gui.main_window.app import prepare_application
from gui.main_window.window import MainWindow
from gui.report.writer import REPORT_FORMATS, ReportWriter
from tests.benchmarks import studies
from tests.benchmarks.engine_times import write_serials
from tests.benchmarks.timing import (
    format_ms,
    get_peak_megabytes,
    measure_median,
    measure_seconds,
    print_heading,
    print_row,
    run_in_subprocess,
)


class _PaintCounter(QObject):
    """An event filter for a plot's viewport, which counts the distinct figures that are painted."""

    figure_count = 0
    last_figure = None

    def needs_paint(self, plot):
        return plot.isVisible() and plot.figure is not self.last_figure

    def eventFilter(self, viewport, event):  # noqa: N802
        if event.type() == QEvent.Type.Paint and self.needs_paint(viewport.parent()):
            self.figure_count += 1
            self.last_figure = viewport.parent().figure
        return False


class WindowDriver:
    def __init__(self):
        self.application = QApplication(["unseen"])
        prepare_application(self.application)
        self.window = MainWindow()
        self.window.resize(1280, 720)
        self.window.show()
        self.baseline_plot = pg.PlotWidget()
        self.baseline_plot.resize(900, 400)
        self.baseline_plot.plot([0, 1], [0, 1], pen=pg.mkPen(width=2), antialias=True)
        self.paint_counter = _PaintCounter()
        for index in (1, 0):
            self.window.tabs.setCurrentIndex(index)
            self.window.page.panel.plot.viewport().installEventFilter(self.paint_counter)
        self.wait_until_idle()

    def wait_until(self, condition):
        while not condition():
            self.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def wait_until_idle(self):
        self.wait_until(lambda: self.window.worker.is_idle)
        self.application.processEvents()

    def load_study(self, study, **view_settings):
        self.window.document.set_draft(study["design"], drafts.from_study(study), "benchmark")
        self.window.document.set_settings(view_settings)
        self.wait_until_idle()

    def mark_saved(self, path):
        """Prevent the prompt about unsaved changes."""
        self.window.document.mark_saved(self.window.document.state, path)

    def time_keystroke(self, index):
        """Change the last digit of an input. Return the seconds until the first and the final figure are painted.

        They differ only for a view that has previews.
        """
        page = self.window.page
        field_name = {"two-sample": "marked", "serials": "serials"}.get(page.design, "sheet")
        field = page.form.findChild(QWidget, field_name)
        if field_name == "marked":
            press_key = partial(QTest.keyClick, field, Qt.Key.Key_Up if index % 20 < 10 else Qt.Key.Key_Down)
        else:
            press_key = _select_last_digit(_open_count_editor(field) if field_name == "sheet" else field)

        def is_painted():
            is_invalid = page.output is not None and page.output.result is None
            return is_invalid or (page.panel.is_current and not self.paint_counter.needs_paint(page.panel.plot))

        self.application.processEvents()
        start_time = time.perf_counter()
        press_key()
        self.wait_until(is_painted)
        first_seconds = time.perf_counter() - start_time
        is_preview = page.output.view_output is not None and page.output.view_output.is_preview
        self.wait_until_idle()
        return first_seconds, time.perf_counter() - start_time if is_preview else first_seconds

    def count_drag_frames(self, slider):
        """Return the number of figures painted in one second of dragging, with 125 mouse events a second."""
        percentages = cycle([*range(25, 75), *range(75, 25, -1)])
        low, high = slider.minimum(), slider.maximum()
        initial_count = self.paint_counter.figure_count
        mouse_timer = QTimer(interval=8, timerType=Qt.TimerType.PreciseTimer)
        mouse_timer.timeout.connect(lambda: slider.setValue(low + (high - low) * next(percentages) // 100))
        deadline = time.perf_counter() + 1
        slider.setSliderDown(True)
        mouse_timer.start()
        self.wait_until(lambda: time.perf_counter() > deadline)
        mouse_timer.stop()
        frame_count = self.paint_counter.figure_count - initial_count
        slider.setSliderDown(False)
        self.wait_until_idle()
        return frame_count

    def time_job(self, start_job):
        """Return the seconds until the worker is idle, and the longest stall of the event loop in that time."""
        tick_times = [time.perf_counter()]
        timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: tick_times.append(time.perf_counter()))
        timer.start()
        start_job()
        self.wait_until_idle()
        timer.stop()
        tick_times.append(time.perf_counter())
        return tick_times[-1] - tick_times[0], np.diff(tick_times).max()

    def import_file(self, path):
        self.window.open_path(path)
        self.wait_until_idle()
        for dialog in self.window.findChildren(QDialog):
            if dialog.isVisible():
                dialog.accept()

    def write_report(self, path):
        ReportWriter(self.window, self.window.worker, self.window.page.output, path, bool).start()
        self.wait_until(path.exists)

    def export_figure(self, path):
        recording = export.record_figures([self.window.page.panel.figure], PageSetup())
        self.window.worker.submit("export", lambda _: export.save_recording(recording, path, ""), bool, print)


def _open_count_editor(sheet):
    """Return the editor of the first cell in the column of frequencies, marks or weights, or else the first."""
    count_columns = (
        index
        for index, column in enumerate(sheet.sheet_model.dataset.columns)
        if column.role.key in ("frequency", "marked") or column.name == "weight"
    )
    sheet.setCurrentIndex(sheet.model().index(0, next(count_columns, 0)))
    if sheet.indexWidget(sheet.currentIndex()) is None:
        sheet.edit(sheet.currentIndex())
    return sheet.indexWidget(sheet.currentIndex())


def _select_last_digit(editor):
    """Return a function that types another digit over the selection."""
    if isinstance(editor, QPlainTextEdit):
        text = editor.toPlainText()
        editor.moveCursor(QTextCursor.MoveOperation.End)
    else:
        text = editor.text()
        editor.end(False)
    QTest.keyClick(editor, Qt.Key.Key_Left, Qt.KeyboardModifier.ShiftModifier)
    return partial(QTest.keyClicks, editor, "8" if text.endswith("9") else "9")


def _format_medians(times):
    """`times` has shape (repeats, 2): the first and the final output. Equal medians are shown once."""
    return ", then ".join(dict.fromkeys(map(format_ms, np.median(times, axis=0))))


@cache
def get_driver():
    return WindowDriver()


def measure_keystrokes():
    print_heading("Keystroke to repainted plot, median", "design", "view", *studies.SIZES, "usual, slowest")
    driver = get_driver()
    for design in studies.STUDY_KINDS:
        print_row("baseline", "a bare pyqtgraph redraw", "", format_ms(_time_baseline_redraw()), "", "")
        driver.load_study(studies.simulate_study(design, "usual"))
        for view in driver.window.page.output.views:
            # What if fits the study again for each run, which takes minutes for the largest.
            sizes = studies.SIZES[:2] if view.key == "what-if" else studies.SIZES
            times = {size: _time_keystrokes(design, view.key, size) for size in sizes}
            worst = format_ms(times["usual"][:, 0].max())
            medians = (_format_medians(times[size]) if size in times else "" for size in studies.SIZES)
            print_row(design, view.title, *medians, worst)


def _time_baseline_redraw():
    """This is timed again for each design, because the speed of a shared machine drifts."""
    driver = get_driver()
    x = np.linspace(0, 1, 300)

    def redraw(power):
        driver.baseline_plot.listDataItems()[0].setData(x * power, x**power)
        driver.application.processEvents()
        driver.application.processEvents()

    driver.baseline_plot.show()
    median_seconds = measure_median(redraw, lambda: studies.GENERATOR.uniform(1, 3))
    driver.baseline_plot.hide()
    return median_seconds


def _time_keystrokes(design, view_key, size):
    """Time five keystrokes in each of several random studies, until there are enough or the time limit passes."""
    max_count, max_seconds = (100, 1.5) if size == "usual" else (15, 0.4)
    deadline = time.perf_counter() + max_seconds
    prior = {"prior": {"kind": "power", "exponent": 3}} if design in ("removal", "effort") else {}
    times = []
    while len(times) < max_count and time.perf_counter() < deadline:
        get_driver().load_study(studies.simulate_study(design, size) | prior, view=view_key)
        times += [get_driver().time_keystroke(index) for index in range(5)]
    return np.array(times)


def measure_drags():
    print_heading("Dragging a slider", "design", "view", "slider", "plots a second")
    driver = get_driver()
    cases = [("two-sample", view_key) for view_key in ("likelihood", "posterior", "coverage", "plan")]
    cases += [(design, "what-if") for design in DESIGNS if DESIGNS[design].measure.is_count]
    for design, view_key in cases:
        driver.load_study(studies.simulate_study(design, "usual"), view=view_key)
        page = driver.window.page
        parent = page.panel if view_key == "what-if" else page.form
        slider = next(child for child in parent.findChildren(QSlider) if child.isVisible())
        slider_name = slider.accessibleName().removesuffix(" slider")
        print_row(design, page.output.view.title, slider_name, driver.count_drag_frames(slider))


def measure_files():
    print_heading(
        "Files, through the window", "work", "20 serials", "200 serials", "1,000,000 serials", "longest stall"
    )
    with tempfile.TemporaryDirectory() as directory:
        # The first round imports the modules, and is discarded.
        _, *rounds = (_time_file_jobs(Path(directory), row_count) for row_count in (19, 20, 200, 10**6))
    for name in rounds[0]:
        durations, stalls = zip(*(timings[name] for timings in rounds), strict=True)
        print_row(name, *map(format_ms, durations), format_ms(max(stalls)))


def _time_file_jobs(directory, row_count):
    driver = get_driver()
    study_path = directory / "study.unseen"
    driver.load_study(studies.simulate_study("serials", "usual"), view="likelihood")
    driver.mark_saved(study_path)
    jobs = {
        "import": partial(driver.import_file, write_serials(directory / "serials.csv", row_count)),
        "save": partial(driver.window.files.save_to, study_path),
        "open": partial(driver.window.files.open, study_path),
    }
    for suffix in export.FORMATS:
        jobs[f"export {suffix.upper()}"] = partial(driver.export_figure, directory / f"figure.{suffix}")
    for suffix in REPORT_FORMATS:
        jobs[f"report {suffix.upper()}"] = partial(driver.write_report, directory / f"report{row_count}.{suffix}")
    timings = {name: driver.time_job(job) for name, job in jobs.items()}
    driver.load_study(studies.simulate_study("two-sample", "usual"), view="population")
    timings["export PNG of the stadium's crowd"] = driver.time_job(jobs["export PNG"])
    return timings


def measure_heavy_jobs():
    print_heading("Heavy studies, opened in the window", "job", "time", "longest stall")
    driver = get_driver()
    for name, study, view_settings in (
        ("10,000 series", studies.simulate_series(10_000), {"view": "series"}),
        ("1,000 removal sites", studies.simulate_sites(1000), {"view": "groups"}),
        ("5 lists", studies.simulate_lists(3000, 5), {"view": "models"}),
        ("100 occasions, 100,000 animals", studies.simulate_histories(110_000, 100), {"view": "models"}),
        (
            "1,000,000 what-if runs",
            studies.simulate_two_sample(300, 250, 12),
            {"view": "what-if", "what-if.runs": 10**6},
        ),
    ):
        driver.load_study(studies.simulate_study(study["design"], "small"), view="intervals")
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory) / "study.unseen"
            path.write_text(json.dumps(study | {"window": {"settings": view_settings}}))
            driver.mark_saved(path)
            print_row(name, *map(format_ms, driver.time_job(partial(driver.window.files.open, path))))


def _import_columns(design, **columns):
    text = format_csv([list(columns), *zip(*columns.values(), strict=True)])
    return design, propose_import(Source.from_text(text), DESIGNS[design]).build_dataset()


def _build_grouped_table(kind):
    groups = {f"G{index}": studies.simulate_study(kind, "small") for index in range(1000)}
    design = groups["G0"]["design"]
    return design, DESIGNS[design].tabulate({"groups": groups})


def _list_table_builders():
    """Return functions, by name, that each return a design's key and a large table."""
    random = studies.GENERATOR
    row_count = 10**5
    passes = random.multinomial(random.integers(20, 200, 1000), [0.5, 0.25, 0.125, 0.125])
    fish = {"site": random.integers(0, 50, row_count), "pass": random.geometric(0.6, row_count).clip(1, 3)}
    sightings = {"tag": random.integers(1, 60_000, row_count), "occasion": random.integers(1, 7, row_count)}
    text_sightings = sightings | {"tag": [f"AB{tag}" for tag in sightings["tag"]]}
    series = {"series": np.arange(10_000) % 1000, "serial": studies.sample_serials(10**5, 10_000)}
    sites = {"site": range(1000), **{f"pass {index + 1}": passes[:, index] for index in range(3)}}
    kinds = ("two-sample", "schnabel", "effort", "frequencies", "histories", "lists", "open")
    return {
        "1,000 removal sites": partial(_import_columns, "removal", **sites),
        "100,000 fish at 50 sites": partial(_import_columns, "removal", **fish),
        "100,000 sightings": partial(_import_columns, "histories", **sightings),
        "100,000 tags in text": partial(_import_columns, "histories", **text_sightings),
        "100,000 serials": partial(_import_columns, "serials", serial=studies.sample_serials(10**6, row_count)),
        "1,000 series": partial(_import_columns, "serials", **series),
        **{f"1,000 groups: {kind}": partial(_build_grouped_table, kind) for kind in kinds},
    }


def measure_edits():
    print_heading("One cell edited, to the new headline and then the rest", "study", "a count", "the first column")
    document = get_driver().window.document
    for name, build_table in _list_table_builders().items():
        design, table = build_table()
        document.set_draft(design, drafts.Draft(drafts.TableData(table)), "benchmark")
        document.set_settings({"view": None})
        count_column = max(
            index for index, column in enumerate(table.columns) if column.role.key not in ("effort", "released")
        )
        count_times = _time_cell_edits(count_column)
        first_column_times = _time_cell_edits(0) if count_column and "100,000" in name else ""
        print_row(name, count_times, first_column_times)


def _time_cell_edits(column, repeats=11):
    driver = get_driver()
    page = driver.window.page

    def is_complete():
        view_output = page.output.view_output
        return view_output is None or not view_output.is_preview

    def time_edit(row):
        driver.wait_until_idle()
        cell = page.form.findChild(QWidget, "sheet").sheet_model.index(row, column)
        text = cell.data()
        new_digit = "2" if text == "1" else str(abs(int(text[-1]) - 1))
        start_time = time.perf_counter()
        cell.model().setData(cell, text[:-1] + new_digit)
        driver.wait_until(lambda: page.output is not None)
        driver.application.processEvents()
        headline_seconds = time.perf_counter() - start_time
        if not is_complete():
            driver.wait_until(is_complete)
            driver.application.processEvents()
        return headline_seconds, time.perf_counter() - start_time

    return _format_medians([time_edit(row) for row in studies.GENERATOR.integers(1, 900, repeats).tolist()])


def measure_large_sheet():
    print_heading("A sheet of a million rows", "import", "a page scrolled: median", "worst", "a cell edited", "save")
    driver = get_driver()
    row_count = 10**6
    sites = studies.GENERATOR.integers(0, 200, row_count)
    passes = np.minimum(studies.GENERATOR.geometric(0.6, row_count), 3)
    with tempfile.TemporaryDirectory() as directory:
        data_path = Path(directory) / "fish.csv"
        study_path = data_path.with_suffix(".unseen")
        rows = (f"S{site},{pass_number}" for site, pass_number in zip(sites, passes, strict=True))
        data_path.write_text("site,pass\n" + "\n".join(rows))
        driver.load_study(studies.simulate_study("removal", "small"))
        driver.mark_saved(study_path)
        import_seconds, _ = driver.time_job(partial(driver.import_file, data_path))
        sheet = driver.window.page.form.findChild(QWidget, "sheet")

        def scroll_randomly():
            sheet.verticalScrollBar().setValue(int(studies.GENERATOR.integers(row_count)))
            sheet.viewport().repaint()

        scroll_seconds = [measure_seconds(scroll_randomly) for _ in range(100)]
        edit_seconds, _ = driver.time_job(
            partial(sheet.sheet_model.setData, sheet.sheet_model.index(row_count // 2, 0), "Weir")
        )
        save_seconds, _ = driver.time_job(partial(driver.window.files.save_to, study_path))
        print_row(
            *map(
                format_ms, (import_seconds, np.median(scroll_seconds), max(scroll_seconds), edit_seconds, save_seconds)
            )
        )


def measure_memory():
    print_heading("Memory of the window", "after 100 edits", "after 10,000 edits")
    print_row(*(f"{float(peak):.0f} MB" for peak in run_in_subprocess("window_times")))


if __name__ == "__main__":
    for edit_count in range(1, 10_001):
        get_driver().time_keystroke(edit_count)
        if edit_count in (100, 10_000):
            print(get_peak_megabytes())
    get_driver().window.close_without_asking()
