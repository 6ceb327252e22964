"""The state of a document, as one immutable value, and the examples that it starts from."""

import json
from collections.abc import Mapping, Sized
from dataclasses import dataclass, field, replace
from functools import cache

from engine.designs import DESIGNS
from engine.study.serialization import to_json
from engine.table.dataset import Dataset
from gui.document import drafts
from gui.document.drafts import Draft
from gui.document.edits import reset_calibration
from gui.document.style import Style
from gui.document.window_schema import decode_window
from resources import RESOURCE_DIRECTORY


@dataclass(frozen=True, eq=False)
class Pin:
    """Earlier inputs, whose result stays on display for comparison."""

    label: str
    design: str
    draft: Draft
    source_table: Dataset | None = None
    """For a pin read from a file, the design's table at that time. Later deletions are found by comparison with it."""


@dataclass(frozen=True, eq=False)
class DesignState:
    """One design's inputs, pins, view settings and style."""

    draft: Draft
    pins: tuple[Pin, ...] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    """The active "view", the "selected" row, the open "group", and each view's controls as "VIEW.CONTROL"."""
    style: Style = field(default_factory=Style)
    style_table: Dataset | None = None
    """The table when `style` was last set or read. A hidden layer may be named after text since deleted from it."""

    def has_same_analysis(self, other: "DesignState") -> bool:
        """Return whether `other` differs at most in `style`, and so needs no new analysis."""
        return self.draft is other.draft and self.pins is other.pins and self.settings is other.settings


@cache
def _load_example_states(design: str) -> list[DesignState]:
    states = []
    for path in sorted((RESOURCE_DIRECTORY / "examples" / design).glob("*.unseen")):
        study = json.loads(path.read_bytes())
        window = decode_window(study)
        draft = drafts.ensure_table(DESIGNS[design], drafts.from_study(study))
        states.append(DesignState(draft, settings=window.settings, style=window.style))
    return states


def load_examples(design: str) -> list[Draft]:
    """Return the example drafts of `design`. The first is its initial state; the menu lists those with a title."""
    return [state.draft for state in _load_example_states(design)]


def find_example(design: str, draft: Draft) -> DesignState | None:
    """Return the state of the example whose draft is `draft`."""
    return next((state for state in _load_example_states(design) if state.draft is draft), None)


def find_figure_example(design: str, draft: Draft) -> DesignState | None:
    """Return the state of the example whose draft is `draft`, if that example has panels."""
    example = find_example(design, draft)
    return example if example is not None and example.style.panels else None


def is_figure_example_style(design: str, style: Style) -> bool:
    """Return whether `style` is that of an example that has panels, whatever its page and its report's sections."""
    return bool(style.panels) and any(
        (style.panels, style.layout, style.edits) == (state.style.panels, state.style.layout, state.style.edits)
        for state in _load_example_states(design)
    )


def is_example(design: str, draft: Draft) -> bool:
    return draft in (*load_examples(design), _get_initial_state(design, is_new=True).draft)


def has_example_data(design: str, draft: Draft) -> bool:
    """Return whether the data equal an example's, whatever the options, roles and title.

    Values are compared, so that this still holds after saving, or after a switch to a design with the same inputs.
    """
    data_key = DESIGNS[design].data_keys[0]
    related_designs = (key for key, other in DESIGNS.items() if other.data_keys[0] == data_key)
    return any(_has_same_data(key, draft, example) for key in related_designs for example in load_examples(key))


def _has_same_data(design: str, draft: Draft, example: Draft) -> bool:
    if draft.dataset is not None and example.dataset is not None:
        return draft.dataset.table.is_equal(example.dataset.table)
    values, example_values = draft.field_values, example.field_values
    keys = [key for key in (*DESIGNS[design].data_keys, "groups") if key in example_values]
    for key in keys:
        value, example_value = values.get(key), example_values[key]
        # The length is checked first, because the user's data may have millions of entries.
        if isinstance(example_value, Sized) and not (isinstance(value, Sized) and len(value) == len(example_value)):
            return False
    return all(to_json(values.get(key)) == to_json(example_values[key]) for key in keys)


@cache
def _get_initial_state(design: str, *, is_new: bool) -> DesignState:
    example = load_examples(design)[0]
    return DesignState(reset_calibration(example) if is_new else example)


class DesignStates(dict[str, DesignState]):
    """By design key. Only modified states are stored; any other design has its initial state."""

    def __init__(self, states: Mapping[str, DesignState] | None = None, *, is_new: bool = False) -> None:
        super().__init__(states or {})
        self.is_new = is_new
        """Whether File > New created the document. Its initial states then have the default calibration."""

    def __missing__(self, design: str) -> DesignState:
        return _get_initial_state(design, is_new=self.is_new)


@dataclass(frozen=True, eq=False)
class DocumentState:
    design: str = next(iter(DESIGNS))
    """The key of the active design."""
    design_states: DesignStates = field(default_factory=DesignStates)

    def with_design_state(self, design: str, design_state: DesignState) -> "DocumentState":
        states = {**self.design_states, design: design_state}
        return replace(self, design_states=DesignStates(states, is_new=self.design_states.is_new))
