"""Rendering a report as a self-contained web page. All text must pass through `escape`."""

import base64
from collections.abc import Collection, Mapping, Sequence
from html import escape

from engine.progress import Progress
from gui.figures.drawing import export
from gui.figures.drawing.recording import Recording
from gui.report.blocks import (
    ACCENT_COLOR,
    BORDER_COLOR,
    MUTED_COLOR,
    TEXT_COLOR,
    WARNING_COLOR,
    Block,
    FigureBlock,
    Paragraph,
    Report,
    TableBlock,
)

_TAG_BY_STYLE = {"title": "h1", "heading": "h2"}
_STYLE_SHEET = f"""
body {{ font: 15px/1.45 system-ui, sans-serif; color: {TEXT_COLOR}; background: #fff; }}
body {{ max-width: 48em; margin: 2em auto; }}
h2 {{ font-size: 1.15em; margin-top: 1.8em; break-after: avoid; }}
p, td {{ overflow-wrap: break-word; }}
.subject {{ font-weight: 600; margin-bottom: 0; }}
.answer {{ font-size: 1.4em; font-weight: 600; color: {ACCENT_COLOR}; margin: 0; }}
.faint, caption, figcaption {{ color: {MUTED_COLOR}; text-align: left; }}
.warning {{ background: {WARNING_COLOR}; padding: .4em .6em; }}
figure, table {{ margin: 1.5em 0; }}
figure, tr, .short {{ break-inside: avoid; }}
img, table {{ width: 100%; }}
table {{ border-collapse: collapse; font-size: .9em; font-variant-numeric: tabular-nums; }}
th, td {{ padding: .25em .5em; text-align: left; border-bottom: 1px solid {BORDER_COLOR}; }}
th {{ border-color: {MUTED_COLOR}; }}
.number {{ text-align: right; }}
@page {{ @bottom-right {{ content: "Page " counter(page) " of " counter(pages); }} }}
"""


def render_report(report: Report, recordings: Mapping[FigureBlock, Recording], _progress: Progress) -> bytes:
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{escape(report.title)}</title><style>{_STYLE_SHEET}</style>"
    )
    body = "\n".join(_render_block(block, recordings) for block in report.blocks)
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head>\n<body>\n{body}\n</body></html>\n'.encode()


def _render_block(block: Block, recordings: Mapping[FigureBlock, Recording]) -> str:
    if isinstance(block, Paragraph):
        tag = _TAG_BY_STYLE.get(block.style, "p")
        return f'<{tag} class="{block.style}">{escape(block.text)}</{tag}>'
    if isinstance(block, TableBlock):
        return _render_table(block)
    return _render_figure(block, recordings[block])


def _render_table(table: TableBlock) -> str:
    css_class = "short" if table.is_short else ""
    heading_row = _render_row(table.cells[0], "th", table.number_columns)
    body = "".join(_render_row(row, "td", table.number_columns) for row in table.cells[1:])
    head = f"<caption>{escape(table.caption)}</caption><thead>{heading_row}</thead>"
    return f'<table class="{css_class}">{head}<tbody>{body}</tbody></table>'


def _render_row(cells: Sequence[str], tag: str, number_columns: Collection[int]) -> str:
    content = ""
    for index, cell in enumerate(cells):
        attributes = ' class="number"' if index in number_columns else ""
        content += f"<{tag}{attributes}>{escape(cell)}</{tag}>"
    return f"<tr>{content}</tr>"


def _render_figure(block: FigureBlock, recording: Recording) -> str:
    title = block.panels[0].title
    encoded_svg = base64.b64encode(export.render_bytes(recording, "svg", title)).decode()
    image = f'<img alt="{escape(title)}" src="data:image/svg+xml;base64,{encoded_svg}">'
    return f"<figure>{image}<figcaption>{escape(block.caption)}</figcaption></figure>"
