"""Hierarchical log-linear models and their keys.

With t lists there are `cell_count` = 2^t sets of lists. A model is a boolean array of shape (cell_count,) that marks
the sets which are its terms; the empty set is the intercept. A key gives the maximal terms, such as "12,3".
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, compress

import numpy as np

from engine.designs.lists import messages
from engine.formatting import format_count
from engine.numerics.arrays import BoolArray, IndexArray

_DIGITS = "123456789ABC"
_MAX_NAME_LENGTH = 50


def list_members(list_set: int) -> list[int]:
    """Return the 0-based indices of the lists in `list_set`."""
    return [index for index in range(list_set.bit_length()) if list_set >> index & 1]


def format_set(list_set: int) -> str:
    """Return `list_set` as a key writes it, such as "13"."""
    return "".join(_DIGITS[index] for index in list_members(list_set))


def list_singletons(list_count: int) -> list[int]:
    return [1 << index for index in range(list_count)]


def build_design(cells: IndexArray, terms: IndexArray) -> BoolArray:
    """Return the design matrix, of shape (cells, terms): whether each cell's set contains each term's."""
    return np.asarray(cells[:, None] & terms == terms)


def build_complete_model(cell_count: int, order: int) -> BoolArray:
    """Return the model with every term of up to `order` lists. Order 1 is independence."""
    return np.asarray(np.bitwise_count(np.arange(cell_count)) <= order)


def enumerate_models(cell_count: int, max_order: int) -> BoolArray:
    """Return every hierarchical model with all main effects and only allowed terms, by increasing number of terms.

    The shape is (models, cell_count).
    """
    independence = build_complete_model(cell_count, 1)
    subsets = _tabulate_subsets(cell_count)
    models = independence[None]
    # In numerical order, each term comes after all of its subsets.
    for term in np.flatnonzero(~independence & _mark_allowed_terms(cell_count, max_order)):
        proper_subsets = subsets[term][subsets[term] != term]
        extended = models[models[:, proper_subsets].all(axis=1)]
        extended[:, term] = True
        models = np.concatenate([models, extended])
    return models[np.argsort(models.sum(axis=1), kind="stable")]


def find_neighbour_terms(model: BoolArray, max_order: int) -> tuple[IndexArray, IndexArray]:
    """Return the interactions that can be added to `model`, and those that can be dropped, keeping it hierarchical."""
    subsets = _tabulate_subsets(model.size)
    has_subsets = (model[subsets] | (subsets == np.arange(model.size)[:, None])).all(axis=1)
    is_addable = ~model & has_subsets & _mark_allowed_terms(model.size, max_order)
    is_droppable = _mark_maximal_terms(model) & ~build_complete_model(model.size, 1)
    return np.flatnonzero(is_addable), np.flatnonzero(is_droppable)


def parse_model_key(key: str, list_count: int) -> BoolArray | None:
    """Return the model that `key` names, or None if it names no unsaturated model of `list_count` lists."""
    if not key or not set(key) <= {*_DIGITS[:list_count], ","}:
        return None
    cell_count = 2**list_count
    named_terms = np.array([sum(1 << _DIGITS.index(digit) for digit in set(term)) for term in key.split(",")])
    model = build_design(named_terms, np.arange(cell_count)).any(axis=0) | build_complete_model(cell_count, 1)
    return None if model[-1] else model


def format_models(models: BoolArray, names: Sequence[str]) -> list[tuple[str, str]]:
    """Return each model's key, and its maximal interactions in terms of `names` (empty for independence)."""
    is_maximal = _mark_maximal_terms(models)
    terms = sorted(np.flatnonzero(is_maximal.any(axis=0)).tolist(), key=format_set)
    term_keys = [format_set(term) for term in terms]
    term_labels = [
        " × ".join(names[index] for index in list_members(term)) if term.bit_count() > 1 else "" for term in terms
    ]
    return [
        (",".join(compress(term_keys, selectors)), ", ".join(filter(None, compress(term_labels, selectors))))
        for selectors in is_maximal[:, terms].tolist()
    ]


def build_name_formatter(names: Sequence[str]) -> Callable[[str], str]:
    """Return a function from a model's key to its interactions. Those past `_MAX_NAME_LENGTH` are only counted."""
    names_by_digit = dict(zip(_DIGITS, names, strict=False))

    def format_name(key: str) -> str:
        interactions = [term for term in key.split(",") if len(term) > 1]
        labels = [" × ".join(names_by_digit[digit] for digit in term) for term in interactions]
        if not labels:
            return messages.INDEPENDENCE_NAME
        shown_count = max(sum(length <= _MAX_NAME_LENGTH for length in accumulate(map(len, labels))), 1)
        name = ", ".join(labels[:shown_count])
        if shown_count == len(labels):
            return name
        return f"{name} and {format_count(len(labels) - shown_count, 'more term')}"

    return format_name


def _count_lists(cell_count: int) -> int:
    return cell_count.bit_length() - 1


def _tabulate_subsets(cell_count: int) -> IndexArray:
    """Return, for each set and each list, the set without that list."""
    return np.asarray(np.arange(cell_count)[:, None] & ~np.array(list_singletons(_count_lists(cell_count))))


def _mark_allowed_terms(cell_count: int, max_order: int) -> BoolArray:
    """The term of all the lists is never allowed, since the observed cells cannot identify it."""
    return build_complete_model(cell_count, min(max_order, _count_lists(cell_count) - 1))


def _mark_maximal_terms(models: BoolArray) -> BoolArray:
    """Mark the terms that no other term of the same model contains. `models` has shape (..., cell_count)."""
    sets = np.arange(models.shape[-1])
    is_maximal = models.copy()
    for singleton in list_singletons(_count_lists(sets.size)):
        is_maximal &= ~models[..., sets | singleton] | (sets & singleton > 0)
    return is_maximal
