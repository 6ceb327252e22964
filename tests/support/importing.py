"""Importing a few lines of text as if they were a file."""

from collections.abc import Mapping

import numpy as np

from engine.designs import DESIGNS
from engine.importing.design_matching import propose_best_design
from engine.importing.formats.source import Source
from engine.importing.pipeline import propose_import
from engine.importing.spec import ImportSpec
from engine.progress import NO_PROGRESS


def propose_text(text, design, answers=None, roles=None):
    """`roles` has the key of a role by column index."""
    source = Source("data.csv", text.encode() if isinstance(text, str) else text)
    roles_by_key = {role.key: role for role in DESIGNS[design].roles}
    spec = ImportSpec(answers or {}, roles={column: roles_by_key[key] for column, key in (roles or {}).items()})
    return propose_import(source, DESIGNS[design], spec)


def derive_text(text, design, answers=None, roles=None):
    """Return the derivation under the proposed mapping, as after a click on Import."""
    return propose_text(text, design, answers, roles).derivation


def get_blocking_error(text, design, answers=None, roles=None):
    """Return all that keeps the command from importing `text`: the mapping to confirm, and a question or an error."""
    proposal = propose_text(text, design, answers, roles)
    return f"{proposal.confirmation} {proposal.derivation.blocking_message}".strip()


def detect_design(source, current):
    return propose_best_design(source, DESIGNS.values(), DESIGNS[current], NO_PROGRESS).design.key


def parse_typed_serials(text):
    return DESIGNS["serials"].import_schema.parse_typed_list(text)


def to_lists(value):
    if isinstance(value, Mapping):
        return {key: to_lists(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return (value.astype(str) if value.dtype.kind == "M" else value).tolist()
    return value


def import_data(text, design, **choices):
    """Return the inputs without their notes. Raises `StudyError` if a question is open."""
    inputs = derive_text(text, design, **choices).get_inputs()
    return to_lists({key: value for key, value in inputs.items() if key not in ("import_notes", "by_prefix")})


def get_answer(derivation, key):
    return next(question.answer for question in derivation.questions if question.key == key)
