"""Typesetting LaTeX as SVG, for the Working view and the help."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from itertools import cycle
from string import digits
from typing import Any
from xml.etree import ElementTree

import ziamath
from ziamath.drawable import Glyph

from gui.figures.description import Formula

_FONT_SIZE = 100
_DIGIT_PATTERN = re.compile("[0-9]")
_LINE_BREAK_PATTERN = re.compile(r" (?== |\\div)| \\quad |(?<=}) (?=\\binom)")
# Qt's SVG reader does not support the <symbol> element.
ziamath.config.svg2 = False
ziamath.config.precision = 1


@lru_cache(maxsize=500)
def typeset_formula(latex: str, *, is_inline: bool = False) -> Formula:
    return _render_layout(ziamath.Latex(latex, size=_FONT_SIZE, inline=is_inline), latex)


def typeset_fragments(latex: str) -> list[Formula]:
    """Split `latex` wherever a line may wrap, and typeset each fragment."""
    return [_typeset_from_template(fragment) for fragment in _LINE_BREAK_PATTERN.split(latex)]


def _render_layout(layout: Any, latex: str) -> Formula:
    root = layout.svgxml()
    _, top, width, height = (float(number) / _FONT_SIZE for number in root.attrib["viewBox"].split())
    svg = ElementTree.tostring(root, "unicode", short_empty_elements=False).replace(' fill="black"', "")
    return Formula(svg, width, -top, height + top, latex)


def _typeset_from_template(latex: str) -> Formula:
    """Insert the digits of `latex` into a cached layout.

    Computing a layout takes longer than a frame. All digits have the same width, so formulas that differ only in their
    digits can share one.
    """
    placeholders = cycle(digits)
    template = _build_template(_DIGIT_PATTERN.sub(lambda _: next(placeholders), latex))
    if template is None:
        return typeset_formula(latex)
    blank_formula, opening_tags = template
    digit_groups = "".join(
        f"{tag}{_render_digit(digit)}</g>"
        for tag, digit in zip(opening_tags, _DIGIT_PATTERN.findall(latex), strict=True)
    )
    return replace(blank_formula, svg=blank_formula.svg.replace("</svg>", f"{digit_groups}</svg>"), latex=latex)


@lru_cache(maxsize=500)
def _build_template(latex: str) -> tuple[Formula, list[str]] | None:
    """Return the formula without its digits, and the opening <g> tag that positions each digit.

    Returns None if the layout does not draw the digits in the order of the source.
    """
    layout = ziamath.Latex(latex, size=_FONT_SIZE)
    digit_glyphs = list(_iter_digit_glyphs(layout.node, 0, 0))
    if [glyph.char for glyph, _, _ in digit_glyphs] != _DIGIT_PATTERN.findall(latex):
        return None
    opening_tags = []
    for glyph, x, y in digit_glyphs:
        glyph.phantom = True
        opening_tags.append(f'<g transform="translate({x:.1f} {y:.1f}) scale({glyph.size / _FONT_SIZE:.3f})">')
    return _render_layout(layout, latex), opening_tags


def _iter_digit_glyphs(node: Any, x: float, y: float) -> Iterator[tuple[Any, float, float]]:
    """Yield each digit glyph under `node`, which is at (`x`, `y`), with its absolute position."""
    if isinstance(node, Glyph) and _DIGIT_PATTERN.fullmatch(node.char):
        yield node, x, y
    offsets = getattr(node, "nodexy", ())
    children = getattr(node, "nodes", ())
    for (x_offset, y_offset), child in zip(offsets, children, strict=False):
        yield from _iter_digit_glyphs(child, x + x_offset, y + y_offset)


@cache
def _render_digit(digit: str) -> str:
    """Return the SVG elements of one digit, without the enclosing <svg> element."""
    return typeset_formula(digit).svg.partition(">")[2].removesuffix("</svg>")
