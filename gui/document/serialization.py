"""A document as the JSON object of a study file: the active study, as scripts read it, and the rest under "window"."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any

import msgspec
from msgspec import structs

from engine.cache import Cache
from engine.design import Design
from engine.designs import DESIGNS
from engine.errors import StudyError
from engine.study.outline import FORMAT, check_outline
from engine.study.serialization import to_json
from engine.table.cells import Table
from engine.table.serialization import (
    deserialize_dataset,
    deserialize_shared_cells,
    serialize_dataset,
    serialize_shared_cells,
)
from gui.document import drafts
from gui.document.drafts import Draft, TableData, TypedData
from gui.document.edits import drop_options
from gui.document.linking import find_shared_tables
from gui.document.redaction import redact_answers, redact_pin, redact_settings, redact_style
from gui.document.state import DesignState, DesignStates, DocumentState, Pin
from gui.document.window_schema import (
    DerivedInputs,
    SavedForm,
    SavedPin,
    SavedWindow,
    build_damaged_error,
    decode_window,
    encode_window,
)

Study = Mapping[str, Any]

# A recovery file is written after every edit, which would otherwise encode the inactive designs' tables again.
_inactive_study_cache = Cache()


def encode_document(state: DocumentState) -> dict[str, Any]:
    shared_tables, shared_indices = find_shared_tables(state)
    inactive_arguments = [
        (design, design_state, shared_indices.get(design))
        for design, design_state in state.design_states.items()
        if design != state.design
    ]
    others = _inactive_study_cache.get_or_compute(
        "others", None, inactive_arguments, lambda uncached: starmap(_encode_design_state, uncached), key=tuple
    )
    active_state, shared_index = state.design_states[state.design], shared_indices.get(state.design)
    return {"format": FORMAT, **_encode_design_state(state.design, active_state, shared_index, shared_tables, others)}


def build_shared_study(state: DocumentState) -> dict[str, Any]:
    """Return only the inputs and options of the active study, without IDs or locations."""
    design = DESIGNS[state.design]
    original = drafts.to_study(design, state.design_states[state.design].draft)
    study = design.analysis.remove_ids(design.analysis.remove_locations(original))
    return {"format": FORMAT, **{key: value for key, value in study.items() if key not in ("title", "import_notes")}}


def _encode_design_state(
    design_key: str,
    state: DesignState,
    shared_index: int | None,
    shared_tables: Sequence[Table] = (),
    others: Sequence[Study] = (),
) -> dict[str, Any]:
    """Return one design's study. Only the active design's has the document's `shared_tables` and `others`."""
    design = DESIGNS[design_key]
    draft = state.draft
    derivation = drafts.derive_inputs(design, draft.data) if isinstance(draft.data, TableData) else None
    try:
        study = drafts.to_study(design, draft)
        derived_keys = tuple(derivation.get_inputs()) if derivation else ()
    except StudyError:
        # Data that cannot be parsed yet are still saved, as the table or as the typed text.
        study, derived_keys = drafts.extract_options(design, draft), ()
    table, derived = None, None
    if derivation is not None:
        table = serialize_dataset(redact_answers(derivation.dataset, derivation.questions), shared_index)
        derived = DerivedInputs(derived_keys, _compute_checksum(design, study, derived_keys))
    style = redact_style(state.style, state.style_table, draft.dataset)
    panels = (structs.replace(panel, settings=redact_settings(design, study, panel.settings)) for panel in style.panels)
    window = SavedWindow(
        pins=tuple(_encode_pin(design, pin, draft) for pin in state.pins),
        settings=redact_settings(design, study, state.settings),
        form=_encode_form(draft),
        style=structs.replace(style, panels=tuple(panels)),
        table=table,
        derived=derived,
        shared_cells=tuple(map(serialize_shared_cells, shared_tables)),
        others=tuple(others),
    )
    encoded_window = encode_window(window)
    return {**study, "window": encoded_window} if encoded_window else study


def _encode_form(draft: Draft) -> SavedForm:
    text = draft.data.text if isinstance(draft.data, TypedData) else None
    parts = {"typed": text, "source": draft.source_name, **draft.generator_options}
    return msgspec.convert({key: value for key, value in parts.items() if value is not None}, SavedForm)


def _encode_pin(design: Design, pin: Pin, current_draft: Draft) -> SavedPin:
    study = drafts.to_study(design, pin.draft)
    source_table = pin.draft.dataset or pin.source_table
    return SavedPin(pin.label, redact_pin(design, study, source_table, current_draft.dataset))


def _compute_checksum(design: Design, study: Study, derived_keys: Sequence[str]) -> str:
    """Return the checksum by which a script's change to the data is detected on opening.

    Deriving the inputs again would not do, because a later version may read the same table differently.
    """
    keys = sorted({*derived_keys, design.data_keys[0], "groups"} - {"import_notes"})
    return hashlib.sha256(to_json({key: study.get(key) for key in keys}).encode()).hexdigest()


def decode_document(study: Study) -> DocumentState:
    """Return the document in `study`, which is in the current format. Raises `StudyError`."""
    window = decode_window(study)
    shared_tables = list(map(deserialize_shared_cells, window.shared_cells))
    design_states = DesignStates()
    for design_study in (*window.others, study):
        design = check_outline(design_study)
        draft = drafts.ensure_table(design, _decode_draft(design, design_study, shared_tables))
        design_states[design.key] = decode_design_state(design_study, draft)
    return DocumentState(study["design"], design_states)


def decode_design_state(study: Study, draft: Draft) -> DesignState:
    """Return the state that has `draft` with the pins, view settings and style saved in `study`."""
    design = check_outline(study)
    window = decode_window(study)
    pins = []
    for pin in window.pins:
        if check_outline(pin.study) is not design:
            raise build_damaged_error("pins")
        pins.append(Pin(pin.label, design.key, _decode_draft(design, pin.study), draft.dataset))
    return DesignState(draft, tuple(pins), window.settings, window.style, draft.dataset)


def _decode_draft(design: Design, study: Study, shared_tables: Sequence[Table] = ()) -> Draft:
    """If a script has changed the inputs since they were typed or imported, drop the typed text or the table."""
    window = decode_window(study)
    form = msgspec.to_builtins(window.form)
    text, source_name = form.pop("typed", None), form.pop("source", None)
    draft = replace(drafts.from_study(study), generator_options=form, source_name=source_name)
    input_keys = {key for key, value in draft.inputs.items() if value is not None}
    if window.table is not None:
        dataset = deserialize_dataset(window.table, design.roles, shared_tables)
        derived = window.derived
        if (
            derived is not None
            and input_keys.issubset(derived.keys)
            and derived.sha256 == _compute_checksum(design, study, derived.keys)
        ):
            return replace(drop_options(draft, derived.keys), data=TableData(dataset))
    if text is not None and design.typed_list and _matches_typed_list(design, text, study, input_keys):
        return replace(draft, data=TypedData(text))
    return draft


def _matches_typed_list(design: Design, text: str, study: Study, input_keys: set[str]) -> bool:
    """Return whether `text` gives the value that `study` has for each of `input_keys`."""
    try:
        typed_study = drafts.to_study(design, Draft(TypedData(text)))
    except StudyError:
        typed_study = {}
    return all(to_json(typed_study.get(key)) == to_json(study[key]) for key in input_keys)
