"""Migrating the "table" object of format 2, so that it still gives the inputs that were saved with it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from engine.design import Design
from engine.errors import StudyError
from engine.table.roles import UNUSED
from engine.table.serialization import deserialize_dataset

if TYPE_CHECKING:
    from engine.importing.derivation import Derivation

_IMPLIED_ANSWERS = {
    "day-or-year": "day",
    "last-pass": "zero",
    "lookalikes": "other",
    "neighbours": "data",
    "passes-made": "zero",
    "pause": "one",
    "result": "data",
    "row": "catch",
    "runs": "on",
    "serial-columns": "columns",
    "several": "one",
    "shared": "same",
    "swapped": "no",
    "tag": "animal",
    "zeros": "serial",
}
"""By the start of a question's key, the option that a version took before it asked that question."""
_MAX_ADDED_ANSWERS = 20


def migrate_table(design: Design, table: Mapping[str, Any], study: Mapping[str, Any]) -> dict[str, Any]:
    """Return `table`, which was saved in `study`, in format 3."""
    migrated = dict(table)
    if "corrections" in migrated:
        migrated["edited_cells"] = migrated.pop("corrections")
    if isinstance(origin := migrated.get("origin"), dict) and "layout" in origin:
        migrated["origin"] = {"name": origin.get("name"), "options": origin["layout"]}
    if isinstance(migrated.get("columns"), list):
        migrated["columns"] = list(map(_migrate_column, migrated["columns"]))
    if not study.keys().isdisjoint((*design.data_keys, "groups")):
        with suppress(StudyError):
            if answers := _complete_answers(design, migrated, study):
                migrated["answers"] = answers
    return migrated


def _migrate_column(column: object) -> object:
    if isinstance(column, dict) and column.get("role") == "undecided":
        return {**column, "role": UNUSED.key}
    return column


def _complete_answers(design: Design, table: Mapping[str, Any], study: Mapping[str, Any]) -> dict[str, str]:
    """Return the saved answers, and one for each question that the table did not raise when it was saved."""
    from engine.importing.derivation import derive  # noqa: PLC0415 - not needed for a study without a table

    dataset = deserialize_dataset(table, design.roles)
    answers = dict(dataset.answers)
    for _ in range(_MAX_ADDED_ANSWERS):
        implied_answers = _find_implied_answers(derive(design, replace(dataset, answers=answers)), study)
        if implied_answers.items() <= answers.items():
            break
        answers |= implied_answers
    return answers


def _find_implied_answers(derivation: "Derivation", study: Mapping[str, Any]) -> dict[str, str]:
    answers = {
        question.key: option
        for question in derivation.questions
        for prefix, option in _IMPLIED_ANSWERS.items()
        if question.answer is None and question.key.startswith(prefix) and option in question.options
    }
    # Groups and series that were added up stay added up.
    if "distinct_seen" in derivation.data and "distinct_seen" not in study:
        answers["shared"] = "other"
    if derivation.data.get("replicates") and "replicates" not in study:
        answers["replicates"] = "no"
    return answers
