"""The labels of figures that have been reworded since format 2.

A saved style names an axis by its default label, and a hidden layer by its label without the numbers.
"""

from collections.abc import Mapping, Sequence
from typing import Any

_NEW_AXIS_LABELS: Mapping[str, Sequence[str]] = {
    "Date": ("Day", "Month", "Year"),
    "Distance from even": ("KS distance ÷ critical value",),
    "Error of the estimate": ("Relative error",),
    "Place in order": ("Rank",),
    "Share of resamples": ("Proportion of resamples",),
}
_NEW_LAYER_NAMES: Mapping[str, Sequence[str]] = {
    "Issued so far": ("Cumulative number issued",),
    "Wanted": ("Target",),
    "of fair samples stay inside": ("band for a random sample",),
    "of fair series fall below": ("of random samples fall below",),
}


def add_new_labels(style: dict[str, Any]) -> dict[str, Any]:
    """Return `style` with each edit also under its new label. Another view may still use the old label."""
    style = dict(style)
    if isinstance(style.get("edits"), dict):
        style["edits"] = {view_key: _extend_edits(edits) for view_key, edits in style["edits"].items()}
    if isinstance(style.get("panels"), list):
        style["panels"] = [
            {**panel, "edits": _extend_edits(panel.get("edits"))} if isinstance(panel, dict) else panel
            for panel in style["panels"]
        ]
    return style


def _extend_edits(edits: Any) -> Any:
    if not isinstance(edits, dict):
        return edits
    edits = dict(edits)
    if isinstance(axes := edits.get("axes"), dict):
        edits["axes"] = {new: axes[old] for old in axes for new in _NEW_AXIS_LABELS.get(old, ())} | axes
    if isinstance(hidden := edits.get("hidden"), list):
        edits["hidden"] = hidden + [new for old in hidden for new in _NEW_LAYER_NAMES.get(str(old), ())]
    return edits
