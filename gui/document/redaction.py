"""Removing from a saved study the references to text that has been deleted from its table."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from msgspec import structs

from engine.design import Design, RawInputs
from engine.errors import StudyError
from engine.study.serialization import to_json
from engine.table.dataset import Dataset, Question
from gui.document.style import FigureEdits, Style

_LABEL_KEYS = ("labels", "covariates", "recode", "names")
_STRATUM_KEYS = ("strata", "recovery_strata", "merged_strata", "trusted_strata")
_DIGITS_TO_LETTERS = str.maketrans("1234567890", "ABCDEFGHIJ")
_LABEL_SETTINGS = ("group", "covariates.covariate")
_LABEL_CONTROLS = (".point", ".session", ".from", ".to", ".by")
_INDIVIDUAL_PREFIX = "individual:"
_SERIES_SUFFIX = re.compile(r"((^| )(below |from )?[\d,]+)+$")
# The rest of such a key is the text of a cell or a heading.
_ANSWER_PREFIX = re.compile(r"(tag|slip|row|blank|gap|missing|kind|first|running|subtotal|traps-by)-")


def redact_pin(design: Design, study: RawInputs, source: Dataset | None, current: Dataset | None) -> RawInputs:
    """Return a pin's `study` with a placeholder for each label that `source` has and `current` lacks.

    The numbers are kept, because the pinned result is computed from them.
    """
    if source is None or source is current:
        return study
    labels = _collect_labels(design, study)
    candidates = (f"Deleted {number}" for number in count(1))
    free_names = (name for name in candidates if name not in labels)
    placeholders = dict(zip(_find_deleted_labels(labels, source, current), free_names, strict=False))
    study = design.analysis.remove_ids(study)
    # Coordinates that cannot be converted stay, as the pin's other numbers do, so that saving never fails.
    with suppress(StudyError):
        study = design.analysis.remove_locations(study)
    redacted = _map_labels(design, study, lambda label: placeholders.get(label, label))
    redacted.pop("import_notes", None)
    return redacted


def redact_style(style: Style, source: Dataset | None, current: Dataset | None) -> Style:
    """Return `style` without the hidden layers whose names contain text that `source` has and `current` lacks."""
    if source is None or source is current:
        return style

    def redact_edits(edits: FigureEdits) -> FigureEdits:
        deleted_layers = _find_deleted_labels(edits.hidden, source, current)
        return structs.replace(edits, hidden=tuple(layer for layer in edits.hidden if layer not in deleted_layers))

    return structs.replace(
        style,
        edits={view_key: redact_edits(edits) for view_key, edits in style.edits.items()},
        panels=tuple(structs.replace(panel, edits=redact_edits(panel.edits)) for panel in style.panels),
    )


def _find_deleted_labels(labels: Sequence[str], source: Dataset, current: Dataset | None) -> list[str]:
    """Return those of `labels` that contain a cell or a heading which `source` has and `current` lacks."""
    phrases = {label: _list_phrases(label) for label in labels}
    deleted = source.find_texts(set[str]().union(*phrases.values()))
    if current is not None:
        deleted -= current.find_texts(deleted)
    return [label for label in labels if phrases[label] & deleted]


def redact_settings(design: Design, study: RawInputs, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return `settings` without the selection of a group or covariate that `study` no longer has."""
    redacted = dict(settings)
    for key in settings.keys() & _LABEL_SETTINGS:
        name = str(settings[key])
        labels = _collect_labels(design, study)
        if design.has_series:
            # A block or a year is named by its series, if any, followed by a number.
            is_present = name in labels or _SERIES_SUFFIX.sub("", name) in ("", *labels)
        else:
            is_present = name in labels
        if not is_present:
            del redacted[key]
    for key, value in settings.items():
        if (name := _get_named_text(key, str(value))) and to_json(name)[1:-1] not in to_json(study):
            del redacted[key]
    return redacted


def _get_named_text(key: str, value: str) -> str:
    """Return the ID or the label of a time that the setting `key` names, or "". A number or a date is no label."""
    if key == "selected" and value.startswith(_INDIVIDUAL_PREFIX):
        return value.removeprefix(_INDIVIDUAL_PREFIX)
    return value if key.endswith(_LABEL_CONTROLS) and any(map(str.isalpha, value)) else ""


def redact_answers(dataset: Dataset, questions: Sequence[Question], table_key: str = "") -> Dataset:
    """Return `dataset` and its extra tables without the answers that name a cell or a heading which is deleted."""
    asked_keys = {question.key.rpartition(":")[2] for question in questions if question.table_key == table_key}
    headings = {
        "-".join(re.findall(r"[^\W_]+", dataset.get_column_title(index).lower()))
        for index in range(dataset.table.column_count)
    }
    answers = {
        key: answer
        for key, answer in dataset.answers.items()
        if key in asked_keys
        or (prefix := _ANSWER_PREFIX.match(key)) is None
        or key[prefix.end() :] in headings
        or f"column-{key[prefix.end() :]}" in headings
    }
    extra_tables = {key: redact_answers(table, questions, key) for key, table in dataset.extra_tables.items()}
    return replace(dataset, answers=answers, extra_tables=extra_tables)


def _list_phrases(label: str) -> set[str]:
    """Return every run of words in `label`, case-folded: a group's name may join the cells of several columns."""
    folded = label.casefold()
    words = list(re.finditer(r"[^ =]+", folded))
    return {folded[first.start() : last.end()] for index, first in enumerate(words) for last in words[index:]}


def _collect_labels(design: Design, study: RawInputs) -> list[str]:
    labels: dict[str, str] = {}
    _map_labels(design, study, lambda label: labels.setdefault(label, label))
    return list(labels)


def _map_labels(design: Design, study: RawInputs, rename: Callable[[str], str]) -> dict[str, Any]:
    """Return `study` with `rename` applied to the names of its groups, series, lists, strata and other labels."""

    def rename_time(name: str) -> str:
        # Digits in the name of a session or a stratum give its time, so they are neither removed nor introduced.
        return name if re.search(r"\d", name) else rename(name).translate(_DIGITS_TO_LETTERS)

    mapped = dict(study)
    for key, value in study.items():
        if key == "groups" and isinstance(value, Mapping):
            groups = design.get_groups(study) or {}
            mapped[key] = {rename(name): _map_labels(design, group, rename) for name, group in groups.items()}
        elif design.has_series and key != "prior" and isinstance(value, Mapping):
            mapped[key] = {rename(name): series for name, series in value.items()}
        elif key == "sessions" and isinstance(value, Mapping):
            mapped[key] = {rename_time(name): session for name, session in value.items()}
        elif key in _STRATUM_KEYS:
            mapped[key] = _map_strings(value, rename_time)
        # Where occasions have intervals, their names are the dates that set them.
        elif key in _LABEL_KEYS and not (key == "names" and "intervals" in design.data_keys):
            mapped[key] = _map_strings(value, rename)
    return mapped


def _map_strings(value: object, rename: Callable[[str], str]) -> object:
    if isinstance(value, Mapping):
        return {rename(key): _map_strings(item, rename) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_strings(item, rename) for item in value]
    return rename(value) if isinstance(value, str) else value
