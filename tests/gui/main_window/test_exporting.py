"""Exports, the report and the manual, and the escaping of users' text in them."""

import csv
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import docx
import numpy as np
import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QCheckBox, QWidget

from engine.designs import DESIGNS
from engine.version import VERSION
from gui.designs import list_views
from gui.document.drafts import Draft, InputData
from gui.document.state import load_examples
from resources import RESOURCE_DIRECTORY

MARKUP, FORMULA = "<b>R&D</b>", "=1+1"


@pytest.fixture
def choose_file(tmp_path, monkeypatch):
    """Returns a function that sets the file name which save dialogs return."""

    def set_file_name(name):
        for module in ("gui.main_window.sharing", "gui.main_window.export_dialog"):
            monkeypatch.setattr(f"{module}.prompt_save_path", lambda *_: tmp_path / name)
        return tmp_path / name

    return set_file_name


@pytest.fixture
def markup_user(user):
    series = {MARKUP: [31, 118, 77, 140], FORMULA: [212, 45, 390, 301]}
    user.window.document.set_draft(
        "serials", Draft(InputData({"serials": series}), {"title": "<script>x</script>"}), "import"
    )
    user.wait_until_idle()
    return user


def export_plot(user, path, **fields):
    user.click_button("Export")
    dialog = user.window.sharing.export_dialog
    for name, text in fields.items():
        field = dialog.findChild(QWidget, name)
        field.selectAll()
        user.qtbot.keyClicks(field, text)
    user.click_button("Save", dialog)
    assert not dialog.isVisible()
    return path


def test_a_png_has_its_size_dpi_and_line_widths_and_is_white_in_the_dark_theme(user, choose_file):
    user.trigger_action("Dark")
    image = QImage(export_plot(user, choose_file("figure.png"), width="15.24", height="10.16", dpi="600"))
    user.trigger_action("Light")
    assert (image.width(), image.height(), round(image.dotsPerMeterX() * 0.0254)) == (3600, 2400, 600)
    assert image.pixelColor(3, 3).name() == "#ffffff"
    # The curve's tail is nearly level here, and is 2 px at 96 dpi.
    column = np.array([image.pixelColor(3000, y).name() == "#0072b2" for y in range(1200, 2400)])
    assert 11 <= column.sum() <= 14


def test_a_pdf_has_the_requested_page_size(user, choose_file):
    content = export_plot(user, choose_file("figure.pdf"), width="12.7", height="7.62").read_bytes()
    assert [float(size) for size in re.search(rb"MediaBox \[0 0 (\S+) (\S+)\]", content).groups()] == [360, 216]


def test_an_svg_keeps_names_as_text(markup_user, choose_file):
    drawing = ElementTree.parse(export_plot(markup_user, choose_file("figure.svg")))
    assert MARKUP in [element.text.strip() for element in drawing.iter("{http://www.w3.org/2000/svg}text")]


def test_the_plot_is_copied_to_the_clipboard(user):
    user.trigger_action("Copy plot")
    assert QApplication.clipboard().image().width() == 1890


def test_the_saved_points_lie_on_the_curve(user, choose_file):
    path = choose_file("points.csv")
    user.trigger_action("Save the plot's points")
    rows = [row for row in csv.reader(path.read_text("utf-8-sig").splitlines()) if row[0] == "Likelihood"]
    size, height = max(((int(row[1]), float(row[2])) for row in rows if len(row) == 3), key=lambda point: point[1])
    assert (size, height) == (pytest.approx(6250, abs=50), pytest.approx(1, abs=1e-3))


@pytest.mark.parametrize("command", ["Save the table", "Save the plot's points"])
def test_no_cell_of_a_csv_is_a_formula(markup_user, choose_file, command):
    path = choose_file("out.csv")
    markup_user.trigger_action(command)
    cells = [cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row]
    assert f"'{FORMULA}" in cells
    assert FORMULA not in cells


def write_report(user, path):
    user.trigger_action("Write a report")
    user.click_button("Save as PDF")
    user.qtbot.waitUntil(path.exists, timeout=30_000)
    user.wait_until_idle()
    return path.read_bytes()


def test_a_web_report_is_self_contained_and_keeps_text_as_text(markup_user, choose_file):
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(write_report(markup_user, choose_file("report.html")).decode())
    assert not {"script", "b", "link"} & {tag for tag, _ in tags}
    assert {MARKUP, "<script>x</script>"} <= set(texts)
    assert {attributes["src"][:19] for tag, attributes in tags if tag == "img"} == {"data:image/svg+xml;"}


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_has_a_report_with_its_numbers(user, choose_file, design):
    user.window.document.show_design(design)
    user.wait_until_idle()
    page = write_report(user, choose_file("report.html")).decode()
    assert re.search(rf"The estimate (for \w+ )?was {re.escape(user.headline)} \(95% interval", page)
    assert len(re.findall(rb"/Type /Page\b", write_report(user, choose_file("report.pdf")))) >= 2


@pytest.mark.parametrize("design", DESIGNS)
def test_every_view_of_every_example_draws_with_a_pin(user, design):
    for draft in load_examples(design):
        user.window.document.set_draft(design, draft, "example")
        user.window.document.set_settings({"what-if.runs": 10})
        user.wait_until_idle()
        user.click_button("Pin")
        for view in list_views(DESIGNS[design], user.page.output.result):
            user.select_view(view.title)
            assert user.figure is not None or (design, view.key) == ("removal", "posterior"), view.key
        user.trigger_action("Remove all pins")


@pytest.mark.parametrize("design", DESIGNS)
def test_help_opens_on_the_active_design(user, design):
    user.window.document.show_design(design)
    user.trigger_action("Help on this study")
    assert user.window.help_window.history == [design]
    assert "assumes" in user.window.help_window.browser.toPlainText()


def test_every_formula_in_the_manual_is_typeset(user):
    image_count = 0
    for page in (RESOURCE_DIRECTORY / "help").glob("*.md"):
        user.window.show_help(page.stem)
        user.wait_until_idle()
        text = user.window.help_window.browser.toPlainText()
        assert text.count("\ufffc") == page.read_text("utf-8").count("$") // 2 and "\\" not in text
        image_count += text.count("\ufffc")
    assert image_count > 10


def test_a_word_report_has_real_tables_and_only_the_sections_chosen(user, choose_file):
    path = choose_file("report.docx")
    user.trigger_action("Write a report")
    next(box for box in QApplication.activeModalWidget().findChildren(QCheckBox) if box.text() == "Methods").click()
    user.click_button("Save as PDF")
    user.qtbot.waitUntil(path.exists, timeout=30_000)
    document = docx.Document(path)
    texts = [paragraph.text for paragraph in document.paragraphs if paragraph.text]
    assert VERSION in texts[1] and texts[3].startswith("6,250, 95% interval") and texts[5].startswith("Figure 1. ")
    assert "Results" in texts and "Methods" not in texts
    rows = [[cell.text for cell in row.cells] for row in document.tables[0].rows]
    assert ["Chapman, normal interval", "5,811", "1,479", "2,911 to 8,710", "⚠ 90.8%"] in rows
    assert user.window.document.design_state.style.sections == {"methods": False}


def test_every_link_in_the_manual_leads_to_a_page():
    links = {
        link
        for page in (RESOURCE_DIRECTORY / "help").glob("*.md")
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    }
    assert links
    assert [link for link in links if not (RESOURCE_DIRECTORY / "help" / link).exists()] == []
