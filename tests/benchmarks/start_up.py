"""The time from launch to the first paint and to the first plotted result, against an empty pyqtgraph window."""

import os
import sys
import time
from statistics import median

# Each child imports only what it would on a real launch.
# ruff: noqa: PLC0415


def _run_child(program):
    """Launch `program` ("empty" or "unseen"), print the times of its first paint and first plot, and exit."""
    from PySide6.QtCore import QEvent, QObject
    from PySide6.QtWidgets import QApplication, QGraphicsView, QMainWindow

    class PaintRecorder(QObject):
        has_painted = False

        def eventFilter(self, watched, event):  # noqa: N802
            if event.type() == QEvent.Type.Paint:
                is_plot = isinstance(watched.parent(), QGraphicsView)
                if not self.has_painted and (is_plot or isinstance(watched, QMainWindow)):
                    self.has_painted = True
                    print(time.time(), flush=True)
                if is_plot:
                    print(time.time(), flush=True)
                    os._exit(0)
            return False

    application = QApplication([])
    recorder = PaintRecorder()
    run_event_loop = QApplication.exec

    def run_with_recorder(*_):
        application.installEventFilter(recorder)
        return run_event_loop()

    QApplication.exec = run_with_recorder
    if program == "empty":
        import pyqtgraph

        plot = pyqtgraph.PlotWidget()
        plot.show()
        application.exec()
    else:
        from main import main

        main([])


def time_start_up():
    from tests.benchmarks.timing import format_ms, print_heading, print_row, run_in_subprocess

    def launch(program):
        start = time.time()
        return [float(timestamp) - start for timestamp in run_in_subprocess("start_up", program)]

    runs = [(launch("empty")[0], *launch("unseen")) for _ in range(15)]
    empty_time, window_time, result_time = map(median, zip(*runs, strict=True))
    print_heading("Start-up", "an empty pyqtgraph window", "Unseen's window", "its first answer, plotted")
    print_row(
        format_ms(empty_time),
        *(f"{format_ms(duration)} ({duration / empty_time:.2f}×)" for duration in (window_time, result_time)),
    )


if __name__ == "__main__":
    _run_child(sys.argv[1])
