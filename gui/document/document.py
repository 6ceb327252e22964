"""The open document, with undo and redo. Every change to its state goes through `Document`."""

import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs
from PySide6.QtCore import QObject, Signal

from engine.designs import DESIGNS
from engine.options import TITLE
from engine.table.dataset import Dataset
from gui.document import drafts, edits
from gui.document.drafts import Draft, TableData, Values
from gui.document.edits import Edit, TableEdit, ValueEdit
from gui.document.linking import propagate_clear, propagate_edit
from gui.document.redaction import redact_style
from gui.document.state import (
    DesignState,
    DocumentState,
    Pin,
    find_example,
    is_example,
    is_figure_example_style,
    load_examples,
)
from gui.document.style import Style

_MAX_UNDO_STEPS = 300
# Changes to one input within this interval merge into one undo step, as when a number is typed or a slider dragged.
_MERGE_INTERVAL_SECONDS = 1.0
_DATA_SPECIFIC_SETTING_PREFIXES = ("selected", "group", "population.", "replicates.", "working.")


@dataclass(frozen=True)
class _UndoStep:
    """What an undo or a redo restores."""

    action: str
    design: str
    design_state: DesignState
    active_design: str | None = None
    """The design to activate, if it is not `design`."""
    linked_states: Mapping[str, DesignState] = field(default_factory=dict)
    """The states of other designs that share the edited table."""


class Document(QObject):
    changed = Signal()
    loaded = Signal()
    """The active design's inputs were replaced, rather than edited."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.state = DocumentState()
        self.path: Path | None = None
        self.imported_paths: set[Path] = set()
        """Every data file that was imported, reloaded or appended since the document was opened."""
        self.generation = 0
        """Incremented by `reset`, so that a save which finishes late does not mark another document as saved."""
        self._saved_state = self.state
        self._is_recovered = False
        self._imported_draft: Draft | None = None
        self._undo_stack: deque[_UndoStep] = deque(maxlen=_MAX_UNDO_STEPS)
        self._redo_stack: deque[_UndoStep] = deque()
        self._last_merge_key: object = None
        self._last_commit_time = 0.0

    @property
    def design(self) -> str:
        """The key of the active design."""
        return self.state.design

    @property
    def design_state(self) -> DesignState:
        return self.state.design_states[self.design]

    @property
    def is_modified(self) -> bool:
        """Whether inputs, pins or styles differ from what was last saved. View settings do not count."""
        return self._is_recovered or any(map(self._is_design_modified, self.state.design_states))

    def _is_design_modified(self, design: str) -> bool:
        current = self.state.design_states[design]
        saved = self._saved_state.design_states[design]
        if current.pins != saved.pins or self.has_unsaved_style(design):
            return True
        return current.draft is not saved.draft and (self.path is not None or not is_example(design, current.draft))

    def has_unsaved_style(self, design: str) -> bool:
        """Return whether the style of `design` has no copy in the study or in an example."""
        style = self.state.design_states[design].style
        return style != self._saved_state.design_states[design].style and not is_figure_example_style(design, style)

    def has_unsaved_inputs(self, design: str) -> bool:
        """Return whether the inputs of `design` have no copy in the study, an example, a pin or a data file."""
        current = self.state.design_states[design]
        if not self._is_recovered and current.draft is self._saved_state.design_states[design].draft:
            return False
        copies = [self._imported_draft, *(pin.draft for pin in current.pins)]
        return current.draft not in copies and not is_example(design, current.draft)

    def list_data_paths(self, output_directory: Path) -> list[Path]:
        """Return the paths that may be the document's data files.

        A saved study has only their names, so these are assumed to be beside it or in `output_directory`.
        """
        paths = list(self.imported_paths)
        directories = [output_directory] if self.path is None else [output_directory, self.path.parent]
        for design_state in self.state.design_states.values():
            source = design_state.draft.get_file_name()
            if source and not design_state.draft.paths:
                paths += [directory / name for directory in directories for name in (source, *source.split(", "))]
        return paths

    def reset(self, state: DocumentState, path: Path | None = None, *, is_recovered: bool = False) -> None:
        """Replace the whole document and clear the undo history. A recovered document counts as modified."""
        self.state = self._saved_state = state
        self.path = path
        self._is_recovered = is_recovered
        self.generation += 1
        self.imported_paths.clear()
        self._undo_stack.clear()
        self._redo_stack.clear()
        self._last_merge_key = None
        self.changed.emit()
        self.loaded.emit()

    def mark_saved(self, state: DocumentState, path: Path) -> None:
        self._saved_state = state
        self.path = path
        self._is_recovered = False
        self._last_merge_key = None
        self.changed.emit()

    def show_design(self, design: str) -> None:
        if design != self.design:
            self.state = replace(self.state, design=design)
            self.changed.emit()

    def set_settings(self, changes: Mapping[str, object]) -> None:
        """Change view settings, without an undo step. A value of None removes its setting."""
        settings = {key: value for key, value in {**self.design_state.settings, **changes}.items() if value is not None}
        if settings != self.design_state.settings:
            self.state = self.state.with_design_state(self.design, replace(self.design_state, settings=settings))
            self.changed.emit()

    def edit(self, edit: Edit, action: str = "") -> None:
        """Change the active design's draft. Without an `action`, rapid edits of one input merge into one undo step."""
        draft = edit.apply(DESIGNS[self.design], self.design_state.draft)
        if draft.data is not self.design_state.draft.data and self._has_example_title():
            # The data are no longer the example's, so a report must not carry its title.
            draft = edits.drop_options(draft, [TITLE.key])
        linked_states = propagate_edit(self.state, self.design, edit) if isinstance(edit, TableEdit) else {}
        edited_input = next(iter(edit.changes)) if isinstance(edit, ValueEdit) else type(edit)
        merge_key = None if action else (self.design, edited_input)
        self._commit(self.design, replace(self.design_state, draft=draft), action or "edit", merge_key, linked_states)

    def _has_example_title(self) -> bool:
        title = self.design_state.draft.options.get(TITLE.key)
        return bool(title) and any(title == example.options.get(TITLE.key) for example in load_examples(self.design))

    def set_draft(
        self, design: str, draft: Draft, action: str, linked_states: Mapping[str, DesignState] | None = None
    ) -> None:
        """Replace the draft of `design` and activate it. `linked_states` are stored in the same undo step."""
        previous = self.state.design_states[design]
        settings = {
            key: value
            for key, value in previous.settings.items()
            if not key.startswith(_DATA_SPECIFIC_SETTING_PREFIXES)
        }
        # An example's panels have limits that suit only its own data.
        style = Style() if is_figure_example_style(design, previous.style) else previous.style.clear_titles_and_limits()
        if example := find_example(design, draft):
            settings = dict(example.settings)
            if example.style.panels:
                style = example.style
        style = structs.replace(style, page=previous.style.page, sections=previous.style.sections)
        design_state = replace(
            previous, draft=drafts.ensure_table(DESIGNS[design], draft), settings=settings, style=style
        )
        self._commit(design, design_state, action, linked_states=linked_states)
        self.loaded.emit()

    def clear_data(self, design: str) -> None:
        """Clear the data of `design`, and of the designs that share its table."""
        draft = edits.clear_data(DESIGNS[design], self.state.design_states[design].draft)
        self.set_draft(design, draft, "clear", propagate_clear(self.state, design))

    def import_data(self, design: str, data: TableData) -> None:
        self._imported_draft = edits.replace_data(self.state.design_states[design].draft, Draft(data), keep_prior=False)
        self.set_draft(design, self._imported_draft, "import")

    def switch_design(self, changes: Values, dataset: Dataset | None = None) -> None:
        """Give the active design's data, and the other `changes`, to `changes["design"]`. Both then share the table.

        `dataset` is that table as the user has mapped it for the new design.
        """
        source, target = self.design, DESIGNS[changes["design"]]
        draft = edits.convert_design(DESIGNS[source], target, self.design_state.draft)
        if dataset is not None:
            draft = TableEdit(dataset).apply(target, draft)
        edit = ValueEdit(drafts.from_study(changes).field_values)
        self.set_draft(target.key, edit.apply(target, draft), "change of study")
        self._undo_stack[-1] = replace(self._undo_stack[-1], active_design=source)

    def set_pins(self, pins: tuple[Pin, ...], action: str) -> None:
        self._commit(self.design, replace(self.design_state, pins=pins), action)

    def set_style(self, style: Style) -> None:
        if style != self.design_state.style:
            table = self.design_state.draft.dataset
            style = redact_style(style, self.design_state.style_table, table)
            design_state = replace(self.design_state, style=style, style_table=table)
            self._commit(self.design, design_state, "figure change", merge_key=(self.design, Style))

    def _commit(
        self,
        design: str,
        design_state: DesignState,
        action: str,
        merge_key: object = None,
        linked_states: Mapping[str, DesignState] | None = None,
    ) -> None:
        """Apply an undoable change. Rapid consecutive changes with an equal `merge_key` share one undo step."""
        previous_linked_states = self._swap_design_states(linked_states or {})
        now = time.monotonic()
        is_recent = now - self._last_commit_time <= _MERGE_INTERVAL_SECONDS
        if merge_key is None or merge_key != self._last_merge_key or not is_recent:
            previous = self.state.design_states[design]
            self._undo_stack.append(_UndoStep(action, design, previous, linked_states=previous_linked_states))
        self._last_merge_key = merge_key
        self._last_commit_time = now
        self._redo_stack.clear()
        self._set_design_state(design, design_state)

    def _swap_design_states(self, design_states: Mapping[str, DesignState]) -> dict[str, DesignState]:
        """Store `design_states`, keeping the current view settings, and return the states that they replace."""
        previous = {design: self.state.design_states[design] for design in design_states}
        for design, design_state in design_states.items():
            self.state = self.state.with_design_state(design, replace(design_state, settings=previous[design].settings))
        return previous

    def _set_design_state(self, design: str, design_state: DesignState, active_design: str | None = None) -> None:
        self.state = replace(self.state.with_design_state(design, design_state), design=active_design or design)
        self.changed.emit()

    @property
    def undo_action(self) -> str:
        return self._undo_stack[-1].action if self._undo_stack else ""

    @property
    def redo_action(self) -> str:
        return self._redo_stack[-1].action if self._redo_stack else ""

    def undo(self) -> None:
        self._restore_step(self._undo_stack, self._redo_stack)

    def redo(self) -> None:
        self._restore_step(self._redo_stack, self._undo_stack)

    def _restore_step(self, source: deque[_UndoStep], destination: deque[_UndoStep]) -> None:
        """Restore the top step of `source`, and push its inverse onto `destination`."""
        if not source:
            return
        step = source.pop()
        current = self.state.design_states[step.design]
        linked_states = self._swap_design_states(step.linked_states)
        active_design = None if step.active_design is None else self.design
        destination.append(_UndoStep(step.action, step.design, current, active_design, linked_states))
        self._last_merge_key = None
        self._set_design_state(step.design, replace(step.design_state, settings=current.settings), step.active_design)
