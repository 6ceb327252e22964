"""The command's figure and report use the layout of panels that a study was saved with."""

from gui.figures.drawing import export
from main import main
from resources import RESOURCE_DIRECTORY


def test_the_plot_and_the_report_have_the_saved_layout(application, tmp_path, monkeypatch):
    path = RESOURCE_DIRECTORY / "examples" / "two-sample" / "4-stadium-intervals.unseen"
    record_figures = export.record_figures
    layouts = []

    def record_and_log(figures, page, layout="automatic"):
        if len(figures) > 1:
            layouts.append(layout)
        return record_figures(figures, page, layout)

    monkeypatch.setattr(export, "record_figures", record_and_log)
    outputs = ["--plot", f"panels={tmp_path / 'figure.svg'}", "--report", str(tmp_path / "report.html")]
    assert main(["estimate", str(path), *outputs]) == 0
    assert layouts == ["two-above-one"] * 2
