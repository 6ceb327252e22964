"""The input of a view, and the methods by which it declares its controls.

A view reads a setting by calling one of the `add_` methods of `ViewContext`. The call also declares the control, and
the window shows the controls that the last drawing declared, so a view needs no widget code.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import numpy as np

from engine.errors import StudyError
from engine.progress import NO_PROGRESS, Progress
from engine.results.result import Result
from engine.validation import parse_count, parse_real
from gui.figures.description import Figure

_MAX_DAYS_FROM_EPOCH = 700_000


@dataclass(frozen=True)
class Control:
    kind: Literal["menu", "buttons", "toggle", "slider", "count", "real", "date", "action", "player"]
    setting_key: str
    label: str
    options: tuple[tuple[str, str], ...] = ()
    """For a menu or buttons, the key and the label of each option."""
    limits: tuple[int, int] = (0, 100)
    unit: str = ""
    value: object = field(default=None, compare=False)
    default: object = field(default=None, compare=False)


@dataclass(frozen=True)
class PinnedResult:
    label: str
    result: Result


class NothingToDrawError(Exception):
    """The view has no figure for these inputs. The message is shown instead of the figure."""


@dataclass
class ViewContext:
    optional_result: Result | None
    """None while the input is invalid, which happens only to a view whose `needs_data` is false."""
    confidence: float
    view_key: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    """The stored value of each control, by its setting key."""
    pins: Sequence[PinnedResult] = ()
    progress: Progress = NO_PROGRESS
    is_pin: bool = False
    """Whether the result is a pinned one, whose items will be overlaid on the main figure."""
    controls: list[Control] = field(default_factory=list)
    preview: Callable[[Figure], None] | None = None
    """A slow view may call this with a provisional figure, which is shown until it returns."""

    @property
    def result(self) -> Result:
        if self.optional_result is None:
            raise NothingToDrawError("There is no result yet.")
        return self.optional_result

    @property
    def selected_key(self) -> str:
        """The key of the selected table row."""
        return str(self.settings.get("selected", ""))

    @property
    def point_setting_key(self) -> str:
        """The `setting_key` for a table whose rows are the plot's points, which leaves the selected method alone."""
        return self.get_setting_key("point")

    def get_setting_key(self, name: str) -> str:
        return f"{self.view_key}.{name}"

    def get_stored_count(self, name: str) -> int:
        """Return a count that has no field, and is set only through `add_button` and `add_player`."""
        key = self.get_setting_key(name)
        return parse_count(self.settings.get(key, 0), key)

    def add_choice(self, name: str, label: str, options: Mapping[str, str], *, as_buttons: bool = False) -> str:
        """Return the chosen key of `options`, which maps keys to labels. The first key is the default."""
        key = self.get_setting_key(name)
        stored = str(self.settings.get(key))
        value = stored if stored in options else next(iter(options))
        kind: Literal["buttons", "menu"] = "buttons" if as_buttons else "menu"
        self.controls.append(Control(kind, key, label, tuple(options.items()), value=value))
        return value

    def add_toggle(self, name: str, label: str, default: bool = False) -> bool:
        key = self.get_setting_key(name)
        stored = self.settings.get(key)
        value = stored if isinstance(stored, bool) else default
        self.controls.append(Control("toggle", key, label, value=value))
        return value

    def add_slider(self, name: str, label: str, limits: tuple[int, int], default: int = 0, unit: str = "%") -> int:
        key = self.get_setting_key(name)
        stored = self.settings.get(key)
        value = min(max(stored, limits[0]), limits[1]) if isinstance(stored, int) else default
        self.controls.append(Control("slider", key, label, limits=limits, unit=unit, value=value))
        return value

    def add_count_field(self, name: str, label: str, default: int, minimum: int = 0, *, is_visible: bool = True) -> int:
        """Return a typed integer. `default` is the placeholder, and the value while the field is empty."""
        if is_visible:
            value = self._add_text_field("count", name, label, default, unit="")
        else:
            value = self.settings.get(self.get_setting_key(name), default)
        return parse_count(value, label, minimum=minimum)

    def add_number_field(self, name: str, label: str, default: float, unit: str = "") -> float:
        return parse_real(self._add_text_field("real", name, label, default, unit), label)

    def add_date_field(self, name: str, label: str, default: float) -> float:
        """Return a typed date as days since 1970. The stored value is text, or that number if a probe set it."""
        key = self.get_setting_key(name)
        stored = self.settings.get(key)
        if isinstance(stored, int | float) and abs(stored) < _MAX_DAYS_FROM_EPOCH:
            stored = str(np.datetime64(round(stored), "D"))
        default_text = str(np.datetime64(int(default), "D"))
        self.controls.append(Control("date", key, label, value=stored, default=default_text))
        try:
            value = date.fromisoformat(str(stored or default_text).strip())
        except ValueError:
            raise StudyError(label, f"Write the date as {default_text}.") from None
        return float((value - date(1970, 1, 1)).days)

    def add_button(self, label: str, **changes: int | None) -> None:
        """Declare a button that stores `changes` in this view's settings. None resets a setting."""
        values_by_key = {self.get_setting_key(name): value for name, value in changes.items()}
        self.controls.append(Control("action", self.get_setting_key(label), label, value=values_by_key))

    def add_player(self, name: str, label: str, maximum: int) -> None:
        """Declare a button that increments the setting `name` with each frame, up to `maximum`."""
        value = self.get_stored_count(name)
        self.controls.append(Control("player", self.get_setting_key(name), label, limits=(0, maximum), value=value))

    def add_row_menu(self, label: str, options: Mapping[str, str], current_key: str) -> None:
        """Declare a menu that selects a row, as a click in the table does."""
        self.controls.append(Control("menu", "selected", label, tuple(options.items()), value=current_key))

    def _add_text_field(
        self, kind: Literal["count", "real"], name: str, label: str, default: float, unit: str
    ) -> object:
        """Declare the field, and return its unparsed value."""
        key = self.get_setting_key(name)
        stored = self.settings.get(key)
        self.controls.append(Control(kind, key, label, unit=unit, value=stored, default=default))
        return default if stored is None else stored
