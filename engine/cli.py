"""Build a study from the arguments of `unseen estimate`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from engine.designs import DESIGNS
from engine.errors import StudyError, SuggestedFix, quote_value
from engine.study.outline import get_design
from engine.study.serialization import SUFFIXES, read_study_file

_VIEW_PREFIX = "view."


def load_study(
    path: Path,
    design_key: str | None,
    assignments: Sequence[str] = (),
    *,
    extra_paths: Sequence[Path] = (),
    roles: Sequence[str] = (),
    answers: Sequence[str] = (),
    filters: Sequence[str] = (),
    exclusions: Sequence[str] = (),
) -> dict[str, Any]:
    """Return the JSON object of the study in `path`, which is a study file or, like `extra_paths`, a data file.

    The other arguments are the values of --set, --role, --answer, --filter and --exclude.
    """
    design = None if design_key is None else get_design(design_key)
    if path.suffix.lower() in SUFFIXES:
        if extra_paths:
            raise StudyError("file", f"{path.name} is a whole study, so give no other file with it.")
        study = read_study_file(path)
        if design_key not in (None, study["design"]):
            raise StudyError("design", f"{path.name} holds a {study['design']} study, not a {design_key} one.")
        for flag, values in {
            "--role": roles,
            "--answer": answers,
            "--filter": filters,
            "--exclude": exclusions,
        }.items():
            if values:
                raise StudyError(flag, f"That is for a data file, and {path.name} is a study.")
    elif design is None:
        raise StudyError("design", f"Say what kind of study {path.name} holds with --design: {', '.join(DESIGNS)}.")
    else:
        # Imported here so that a study file loads without the importer's libraries.
        from engine.importing.command import import_files  # noqa: PLC0415

        inputs = import_files([path, *extra_paths], design, DESIGNS.values(), roles, answers, filters, exclusions)
        study = {"design": design_key, **inputs}
    _apply_assignments(study, assignments)
    return study


def parse_view_settings(assignments: Sequence[str]) -> dict[str, object]:
    """Return the settings of the plots, from `assignments` such as view.likelihood.log=true."""
    return {
        key.removeprefix(_VIEW_PREFIX): value
        for key, value in _parse_assignments(assignments)
        if key.startswith(_VIEW_PREFIX)
    }


def format_fix_options(fixes: Sequence[SuggestedFix]) -> str:
    """Return the --set options that apply each of an error's `fixes`, or "" unless there is a choice of them."""
    if len(fixes) < 2:
        return ""
    alternatives = []
    for fix in fixes:
        options = " ".join(f"--set {key}={value}" for key, value in fix.changes.items())
        alternatives.append(f"{options} ({fix.label})")
    return f" To answer, add {' or '.join(alternatives)}."


def _apply_assignments(study: dict[str, Any], assignments: Sequence[str]) -> None:
    """Update `study` in place. A dotted key, such as prior.upper, sets one key of a nested object."""
    for key, value in _parse_assignments(assignments):
        parent_key, dot, child_key = key.partition(".")
        if not dot:
            study[key] = value
        elif not key.startswith(_VIEW_PREFIX):
            parent = study.get(parent_key)
            siblings = parent if isinstance(parent, Mapping) else {}
            study[parent_key] = {**siblings, child_key: value}


def _parse_assignments(assignments: Sequence[str]) -> Iterator[tuple[str, object]]:
    for assignment in assignments:
        key, equals_sign, text = assignment.partition("=")
        if not equals_sign:
            raise StudyError("--set", f"{quote_value(assignment)} should be KEY=VALUE, such as confidence=0.9.")
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            if text.lstrip().startswith(("{", "[", '"')):
                raise StudyError(key, f"{quote_value(text)} is not JSON.") from None
            # Shells strip the quotes from a string, as in view.group="North weir".
            value = text
        yield key, value
