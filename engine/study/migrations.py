"""Migrations between the formats of a study file. Each converts the JSON object of format N to format N + 1.

A migration leaves malformed parts unchanged, so that the decoder of the current format reports them.
To add a format, raise `outline.FORMAT`, add a function to `_MIGRATIONS`, and add files to `tests/formats/`.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, TypeGuard

from engine.design import Design
from engine.designs import DESIGNS
from engine.options import CALIBRATION
from engine.study.format_2_tables import migrate_table
from engine.study.outline import FORMAT
from engine.study.renamed_labels import add_new_labels
from engine.table.normalization import normalize_cell
from engine.table.roles import FREQUENCY

JsonObject = dict[str, Any]


def migrate_study(study: JsonObject) -> JsonObject:
    """Return `study`, whose outline has been validated, in the current format."""
    if "format" not in study:
        # Its inputs are read as current. The keys that only format 1 had in "window" are unambiguous.
        return dict(_migrate_recursively(study, _migrate_format_1))
    for version in range(int(study["format"]), FORMAT):
        study = {**_migrate_recursively(study, _MIGRATIONS[version]), "format": version + 1}
    return study


def _migrate_recursively(study: Any, migrate: Callable[[JsonObject], JsonObject]) -> Any:
    """Apply `migrate` to `study` and to the studies in its "window", which do not state their own format."""
    if not isinstance(study, dict) or str(study.get("design")) not in DESIGNS:
        return study
    if isinstance(study.get("window"), dict):
        window = dict(study["window"])
        if isinstance(window.get("others"), list):
            window["others"] = [_migrate_recursively(other, migrate) for other in window["others"]]
        if isinstance(window.get("pins"), list):
            window["pins"] = [
                {**pin, "study": _migrate_recursively(pin.get("study"), migrate)} if isinstance(pin, dict) else pin
                for pin in window["pins"]
            ]
        study = {**study, "window": window}
    return migrate(study)


def _migrate_format_1(study: JsonObject) -> JsonObject:
    """The setting "series" becomes "group", and the form's "grid", rows of text, becomes a table."""
    if not isinstance(study.get("window"), dict):
        return study
    design = DESIGNS[study["design"]]
    window = dict(study["window"])
    if isinstance(settings := window.get("settings"), dict):
        window["settings"] = {"group" if key == "series" else key: value for key, value in settings.items()}
    form = window.get("form")
    if isinstance(form, dict) and _is_grid(grid := form.get("grid"), design):
        window["form"] = {key: value for key, value in form.items() if key != "grid"}
        # If the grid could be parsed, the study has its inputs, and the grid only repeats them.
        if design.data_keys[0] not in study:
            window |= _convert_grid(design, grid)
    return {**study, "window": window}


def _is_grid(rows: object, design: Design) -> TypeGuard[list[list[str]]]:
    cell_types = [str] * len(design.build_columns({}))
    return isinstance(rows, list) and all(isinstance(row, list) and list(map(type, row)) == cell_types for row in rows)


def _convert_grid(design: Design, grid: list[list[str]]) -> JsonObject:
    """Return the "table" and "derived" parts of format 2 for a `grid` from which no inputs could be derived."""
    columns = design.build_columns({})
    table: JsonObject = {"columns": [{"name": name, "role": role.key} for name, role, _ in columns]}
    for row in grid:
        cells = [normalize_cell(text) for text in row]
        for index, (_, role, _) in enumerate(columns):
            # In format 1, a history without a count was one individual.
            if role == FREQUENCY and any(row) and not cells[index]:
                cells[index] = "1"
        table.setdefault("rows", []).append(cells)
    absent_inputs = dict.fromkeys(sorted([design.data_keys[0], "groups"]))
    checksum = hashlib.sha256(json.dumps(absent_inputs).encode()).hexdigest()
    return {"table": table, "derived": {"keys": [], "sha256": checksum}}


def _migrate_format_2(study: JsonObject) -> JsonObject:
    """Intervals were the models' own, so a saved number stays the same only without calibration."""
    design = DESIGNS[study["design"]]
    if CALIBRATION in design.options:
        study = {CALIBRATION.key: "none", **study}
    if not isinstance(study.get("window"), dict):
        return study
    window = dict(study["window"])
    if isinstance(window.get("style"), dict):
        window["style"] = add_new_labels(window["style"])
    if isinstance(window.get("table"), dict):
        window["table"] = migrate_table(design, window["table"], study)
    return {**study, "window": window}


_MIGRATIONS: Mapping[int, Callable[[JsonObject], JsonObject]] = {1: _migrate_format_1, 2: _migrate_format_2}
"""By the format that each one reads."""
