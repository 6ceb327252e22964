"""The outline of a study: its format version, its design and the keys that it may have."""

from collections.abc import Mapping

from engine.design import Design
from engine.designs import DESIGNS
from engine.errors import StudyError, quote_value
from engine.inference.priors import PRIOR_FIELDS
from engine.results.quantities import DIVISOR_KEYS
from engine.units import UNIT_KEYS
from engine.validation import parse_count, reject_unknown_keys

FORMAT = 3

# "window" is the application's part of a study file; the engine does not read it.
_COMMON_KEYS = ("format", "design", "title", "confidence", "cutoff", "assumed", "prior", "import_notes", "window")
_GROUP_KEYS = ("groups", "total", "distinct_seen", *DIVISOR_KEYS, *UNIT_KEYS)


def get_design(key: object) -> Design:
    """Return the design registered under `key`, or raise `StudyError`."""
    if not isinstance(key, str) or key not in DESIGNS:
        reason = "No design is named" if key is None else f"{quote_value(key)} is not a design"
        raise StudyError("design", f"{reason}. Choose from {', '.join(DESIGNS)}.")
    return DESIGNS[key]


def check_outline(fields: object) -> Design:
    """Check a study's format version, design and keys, but not the keys' values. Return its design."""
    if not isinstance(fields, Mapping):
        raise StudyError("study", "A study is a JSON object with a “design” and its inputs.")
    version = parse_count(fields.get("format", FORMAT), "format", minimum=1)
    if version > FORMAT:
        raise StudyError("format", f"This study is in format {version}, from a newer Unseen. Update to open it.")
    design = get_design(fields.get("design"))
    reject_unknown_keys(fields, (*_COMMON_KEYS, *_GROUP_KEYS, *design.keys))
    if isinstance(prior := fields.get("prior"), Mapping):
        reject_unknown_keys(prior, PRIOR_FIELDS, "prior.")
    return design
