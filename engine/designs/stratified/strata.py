"""The validated counts of a stratified study. In array shapes, R is the number of release strata and C of recovery."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.designs.stratified import messages
from engine.designs.stratified.schema import StratifiedInputs
from engine.errors import InsufficientDataError, StudyError
from engine.notes import render
from engine.numerics.arrays import BoolArray, FloatArray, IndexArray

_MIN_CATCH_BESIDE_OUTAGE = 30


@dataclass(frozen=True, eq=False)
class Strata:
    marked: FloatArray
    """Shape (R,)."""
    recaptured: FloatArray
    """Shape (R, C)."""
    unmarked: FloatArray
    """Shape (C,). It is 0 where `is_counted` is false."""
    is_counted: BoolArray
    """Shape (C,): whether the unmarked were counted."""
    release_names: tuple[str, ...]
    recovery_names: tuple[str, ...]

    @classmethod
    def from_inputs(cls, inputs: StratifiedInputs) -> "Strata":
        """Raises `StudyError` if the inputs contradict one another, or if one of the two samples is empty."""
        marked, unmarked = np.nan_to_num(inputs.marked), np.nan_to_num(inputs.unmarked)
        if not marked.size:
            raise InsufficientDataError("marked", messages.NO_STRATA, int(unmarked.sum()))
        recaptured = _build_matrix(inputs)
        strata = cls(marked, recaptured, unmarked, ~np.isnan(inputs.unmarked), *_resolve_names(inputs))
        for index in np.flatnonzero(strata.recaptured_by_release > marked)[:1].tolist():
            raise messages.TOO_MANY_RECAPTURES.build(
                index=index,
                name=strata.release_names[index],
                recaptured=strata.recaptured_by_release[index],
                marked=marked[index],
            )
        for field, count in (("marked", marked.sum()), ("unmarked", strata.caught.sum())):
            if not count:
                raise InsufficientDataError(field, messages.describe_empty_sample(field, strata.seen), strata.seen)
        return strata

    @property
    def seen(self) -> int:
        return int(self.marked.sum() + self.unmarked.sum())

    @cached_property
    def recaptured_by_release(self) -> FloatArray:
        return np.asarray(self.recaptured.sum(axis=1))

    @cached_property
    def recaptured_by_recovery(self) -> FloatArray:
        return np.asarray(self.recaptured.sum(axis=0))

    @property
    def caught(self) -> FloatArray:
        """Shape (C,): the catch, marked or not. It is 0 where `is_counted` is false."""
        return np.where(self.is_counted, self.unmarked + self.recaptured_by_recovery, 0)

    @property
    def is_sampled(self) -> BoolArray:
        """Shape (C,): whether a marked individual could be recaptured."""
        return self.is_counted | (self.recaptured_by_recovery > 0)

    @cached_property
    def is_diagonal(self) -> bool:
        """Whether every recapture was in the stratum of its release."""
        is_square = len(self.release_names) == len(self.recovery_names)
        return is_square and bool(self.recaptured.trace() == self.recaptured.sum())

    def find_outages(self) -> BoolArray:
        """Return which recovery strata have no catch at all, between catches too large for that to be chance."""
        indices = np.flatnonzero(self.caught)
        following = np.searchsorted(indices, np.arange(self.caught.size))
        # Beyond the first and the last catch, the neighbouring catch is 0.
        catches = np.pad(self.caught[indices], 1)
        is_between = np.minimum(catches[following], catches[following + 1]) >= _MIN_CATCH_BESIDE_OUTAGE
        return np.asarray(self.is_counted & (self.caught == 0) & is_between)

    @cached_property
    def release_indices(self) -> IndexArray:
        """Shape (R,): the index of the recovery stratum of the same name or, unless all have one, the release's own."""
        index_by_name = {name: index for index, name in enumerate(self.recovery_names)}
        if all(name in index_by_name for name in self.release_names):
            return np.array([index_by_name[name] for name in self.release_names])
        return np.arange(len(self.release_names))


def _build_matrix(inputs: StratifiedInputs) -> FloatArray:
    release_count, recovery_count = inputs.marked.size, inputs.unmarked.size
    recaptured = inputs.recaptured
    if len(recaptured) != release_count:
        raise messages.build_length_error("recaptured", len(recaptured), "marked", release_count)
    if recaptured.ndim == 2:
        if recaptured.shape[1] != recovery_count:
            raise messages.WRONG_COLUMN_COUNT.build(count=recaptured.shape[1], expected=recovery_count)
        return np.nan_to_num(recaptured)
    if recovery_count != release_count:
        raise messages.build_length_error("unmarked", recovery_count, "marked", release_count)
    # Taking these as 0 would lower the stratum's efficiency without any evidence.
    for index in np.flatnonzero(np.isnan(recaptured) & (inputs.marked > 0) & ~np.isnan(inputs.unmarked))[:1].tolist():
        raise messages.MISSING_RECAPTURES.build(index=index)
    return np.diag(np.nan_to_num(recaptured))


def _resolve_names(inputs: StratifiedInputs) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the names of the release and of the recovery strata. Strata without names are numbered from 1."""
    release_count, recovery_count = inputs.marked.size, inputs.unmarked.size
    for field, names, counts_field, count in (
        ("strata", inputs.strata, "marked", release_count),
        ("recovery_strata", inputs.recovery_strata, "unmarked", recovery_count),
    ):
        if names is not None and len(names) != count:
            raise messages.build_length_error(field, len(names), counts_field, count)
        for index, name in enumerate(names or ()):
            if names is not None and name in names[:index]:
                raise StudyError(field, render(messages.REPEATED_NAME, name=name), index=index)
    numbers = tuple(str(number) for number in range(1, max(release_count, recovery_count) + 1))
    if inputs.strata is None:
        recovery_names = inputs.recovery_strata or numbers[:recovery_count]
        return (recovery_names if release_count <= recovery_count else numbers)[:release_count], recovery_names
    if inputs.recovery_strata is None and release_count != recovery_count:
        raise messages.MISSING_RECOVERY_NAMES.build()
    return inputs.strata, inputs.recovery_strata or inputs.strata
