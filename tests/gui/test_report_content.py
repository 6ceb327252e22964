"""What a report holds, and in which order."""

import io
import re

import docx
import pytest

from engine.designs import DESIGNS
from engine.progress import NO_PROGRESS
from gui.document.drafts import Draft, InputData
from gui.document.state import DesignState, load_examples
from gui.report import pdf, word
from gui.report.blocks import FigureBlock, Paragraph, Report, TableBlock
from gui.report.content import compose_report
from gui.workers.analysis_job import AnalysisCache, run_analysis

SURVEY = {
    f"{site} {species} {year}": {
        "caught": [first + year % 10, 24, 9],
        "period": year,
        "labels": {"site": site, "species": species},
    }
    for site, first in (("Weir", 60), ("Ford", 80))
    for species in ("trout", "eel")
    for year in (2020, 2021, 2022)
}


def compose_blocks(design, draft, **settings):
    output = run_analysis(design, DesignState(draft, settings=settings), AnalysisCache(), NO_PROGRESS, lambda _: None)
    return compose_report(output, NO_PROGRESS).blocks


def find_table(blocks, caption):
    return next(block.cells for block in blocks if isinstance(block, TableBlock) and caption in block.caption)


def list_texts(blocks):
    return [block.text if isinstance(block, Paragraph) else block.caption for block in blocks]


def test_it_leads_with_the_displayed_view_and_explains_it():
    blocks = compose_blocks("two-sample", load_examples("two-sample")[0], view="coverage")
    figure, table = [block for block in blocks if not isinstance(block, Paragraph)][:2]
    assert isinstance(figure, FigureBlock) and figure.view_key == "coverage"
    assert table.cells[0][:2] == ["Method", "Coverage"]
    texts = list_texts(blocks)
    assert texts[texts.index("Methods") + 2].startswith("Figure 1: Coverage at a true N")


def test_the_methods_table_appears_once_if_the_view_reorders_it():
    texts = list_texts(compose_blocks("two-sample", load_examples("two-sample")[0], view="posterior"))
    assert sum("The estimate by each method" in text for text in texts) == 1


def test_the_inputs_are_a_table_that_is_folded_to_the_page():
    serials = list(range(3, 700, 7))
    blocks = compose_blocks("serials", Draft(InputData({"serials": serials}), {"first": 1}))
    headings, *rows = find_table(blocks, "The data")
    assert set(headings) == {"Serial"} and len(rows) <= 12
    assert [int(cell) for column in zip(*rows, strict=True) for cell in column if cell] == serials
    assert ["First serial", "1"] in find_table(blocks, "The settings")


def test_the_inputs_of_an_open_group_are_its_own():
    blocks = compose_blocks("removal", Draft(InputData({"groups": SURVEY})), group="Ford eel 2021")
    assert [row[-1] for row in find_table(blocks, "The data")[1:]] == ["81", "24", "9"]


def test_a_survey_has_its_periods_trend_and_subtotals():
    blocks = compose_blocks("removal", Draft(InputData({"groups": SURVEY})), view="groups")
    assert "Population size in 2022" in list_texts(blocks)
    assert any("The estimated total for 2022 was" in text for text in list_texts(blocks))
    assert [row[0] for row in find_table(blocks, "The total for each period")[1:]] == ["2020", "2021", "2022"]
    assert "Trend, factor per year" in [row[0] for row in find_table(blocks, "and the trend")]
    assert [row[0] for row in find_table(blocks, "The trend by “species”")[1:]] == ["trout", "eel"]


@pytest.mark.parametrize("design", DESIGNS)
def test_no_prompt_of_the_window_is_in_a_report(design):
    text = " ".join(list_texts(compose_blocks(design, load_examples(design)[0])))
    assert re.findall(r"\b(?:Click|Drag|Select|Choose|Press|Tick) .{0,40}", text) == []


@pytest.mark.parametrize("row_count", [20, 100])
def test_only_a_long_table_is_split_across_pages(application, monkeypatch, row_count):
    table = TableBlock("Caption", [["Heading"], *([f"row {index}"] for index in range(row_count))])
    report = Report("Title", "", [*[Paragraph("A line.")] * 35, table])
    page_lengths = []
    monkeypatch.setattr(pdf, "_paint_page", lambda _, page: page_lengths.append(sum(bool(box.header) for box in page)))
    pdf.render_report(report, {}, NO_PROGRESS)
    word_table = docx.Document(io.BytesIO(word.render_report(report, {}, NO_PROGRESS))).tables[0]
    is_kept = all(row.cells[0].paragraphs[0].paragraph_format.keep_with_next for row in word_table.rows[:-1])
    assert (page_lengths == [0, row_count]) == is_kept == (row_count == 20)


def test_a_spatial_report_has_no_ids_or_coordinates():
    example = load_examples("spatial")[0].inputs
    inputs = {
        "captures": [[f"tag-{name}", occasion, trap] for name, occasion, trap in example["captures"]],
        "traps": {name: [x + 512_000, y + 6_123_000] for name, (x, y) in example["traps"].items()},
    }
    blocks = compose_blocks("spatial", Draft(InputData(inputs)))
    cells = [cell for block in blocks if isinstance(block, TableBlock) for row in block.cells for cell in row]
    assert not re.search("tag-|512,?0", " ".join([*list_texts(blocks), *cells]))
    assert find_table(blocks, "The data")[1][:3] == ["1", "1", example["captures"][0][2]]
    (map_figure,) = next(block.panels for block in blocks if isinstance(block, FigureBlock))
    assert map_figure.is_equal_scale and map_figure.x.is_hidden and map_figure.y.is_hidden
