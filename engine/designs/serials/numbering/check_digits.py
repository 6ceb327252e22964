"""Check-digit algorithms, and a test of which one the serials follow."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc
from stdnum import casrn, damm, ean, isbn, luhn, verhoeff
from stdnum.iso7064 import mod_11_2, mod_11_10, mod_97_10

from engine.designs.serials.schema import IntArray
from engine.numerics.arrays import BoolArray

MAX_SUBSAMPLE_SIZE = 60
MIN_MATCH_FRACTION = 0.8
"""The fraction of serials that must follow a rule. The others may be recording errors."""
_SCREENING_SIZE = 4

Validator = Callable[[str, str], bool]
"""Takes a serial's payload and its check digits."""


@dataclass(frozen=True)
class CheckAlgorithm:
    is_valid: Validator
    digit_count: int = 1
    null_probability: float = 0.1
    """The probability that a serial with no check digit is valid."""

    def validate(self, serials: IntArray, width: int) -> BoolArray:
        """Return which `serials` are valid. Leading zeros matter to some algorithms, so all are padded to `width`."""
        count = self.digit_count
        texts = (f"{serial:0{max(width, count + 1)}}" for serial in serials.tolist())
        return np.array([self.is_valid(text[:-count], text[-count:]) for text in texts], dtype=bool)


def _build_validator(compute_check: Callable[[str], str]) -> Validator:
    # Where the algorithm gives X, factories print X or an arbitrary digit.
    return lambda payload, check: compute_check(payload) in (check, "X")


def _is_valid_mod_11(payload: str, check: str) -> bool:
    """The ISBN-10 algorithm, which weights each digit by its position."""
    return len(payload) <= 9 and (isbn.is_valid(f"{payload:0>9}{check}") or isbn.is_valid(f"{payload:0>9}X"))


def _is_valid_cyclic_mod_11(payload: str, check: str) -> bool:
    remainder = -sum(int(digit) * (2 + index % 6) for index, digit in enumerate(reversed(payload))) % 11
    return remainder in (int(check), 10)


CHECK_ALGORITHMS = {
    "luhn": CheckAlgorithm(_build_validator(luhn.calc_check_digit)),
    "3-1": CheckAlgorithm(_build_validator(ean.calc_check_digit)),
    "1-3": CheckAlgorithm(_build_validator(lambda payload: ean.calc_check_digit(f"{payload}0"))),
    "mod-11": CheckAlgorithm(_is_valid_mod_11, null_probability=2 / 11),
    "mod-11-cyclic": CheckAlgorithm(_is_valid_cyclic_mod_11, null_probability=2 / 11),
    "mod-11-2": CheckAlgorithm(_build_validator(mod_11_2.calc_check_digit), null_probability=2 / 11),
    "mod-11-10": CheckAlgorithm(_build_validator(mod_11_10.calc_check_digit)),
    "mod-97": CheckAlgorithm(_build_validator(mod_97_10.calc_check_digits), digit_count=2, null_probability=0.01),
    "mod-10": CheckAlgorithm(_build_validator(casrn.calc_check_digit)),
    "mod-7": CheckAlgorithm(_build_validator(lambda payload: str(int(payload) % 7))),
    "mod-9": CheckAlgorithm(lambda payload, check: (int(payload) - int(check)) % 9 == 0, null_probability=1 / 9),
    "sum": CheckAlgorithm(_build_validator(lambda payload: str(sum(map(int, payload)) % 10))),
    "verhoeff": CheckAlgorithm(_build_validator(verhoeff.calc_check_digit)),
    "damm": CheckAlgorithm(_build_validator(damm.calc_check_digit)),
    "other": CheckAlgorithm(lambda *_: True, null_probability=1),
}


def select_subsample(serials: IntArray, max_size: int = MAX_SUBSAMPLE_SIZE) -> IntArray:
    """Return at most `max_size` evenly spaced entries of `serials`."""
    return serials[:: math.ceil(serials.size / max_size)]


def estimate_width(serials: IntArray) -> int:
    """Return the number of digits of the larger serials, ignoring the top eighth, which may be outliers."""
    ignored_count = min(serials.size, MAX_SUBSAMPLE_SIZE) // 8
    return len(str(np.sort(select_subsample(serials))[-1 - ignored_count]))


def detect_check_algorithm(series: Sequence[IntArray]) -> tuple[str | None, float]:
    """Return the key of the algorithm that best fits `series`, or None, and its p-value.

    Each of `series` holds distinct, sorted serials. Without check digits the number of valid serials is binomial. The
    p-value has Bonferroni's correction for the number of algorithms.
    """
    subsample_size = max(MAX_SUBSAMPLE_SIZE // len(series), 3)
    subsamples = [
        (select_subsample(serials, subsample_size), estimate_width(serials)) for serials in series[:MAX_SUBSAMPLE_SIZE]
    ]
    trial_count = sum(serials.size for serials, _ in subsamples)
    longest, longest_width = max(subsamples, key=lambda subsample: subsample[0].size)
    screening_serials = longest[-_SCREENING_SIZE:]
    best_key, best_p_value = None, 1.0
    for key, algorithm in CHECK_ALGORITHMS.items():
        # A few serials rule out most algorithms cheaply.
        if algorithm.null_probability == 1 or algorithm.validate(screening_serials, longest_width).mean() < 0.5:
            continue
        # A payload has one check digit, so serials that differ only in that digit count once.
        valid_count = sum(
            np.unique(serials[algorithm.validate(serials, width)] // 10**algorithm.digit_count).size
            for serials, width in subsamples
        )
        p_value = float(bdtrc(valid_count - 1, trial_count, algorithm.null_probability)) * len(CHECK_ALGORITHMS)
        if valid_count >= MIN_MATCH_FRACTION * trial_count and p_value < best_p_value:
            best_key, best_p_value = key, p_value
    return best_key, best_p_value
