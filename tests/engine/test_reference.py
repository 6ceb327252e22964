"""Results against reference values that were computed independently of the engine."""

import pytest

from tests.support.cases import check_case, load_published_cases, load_reference_cases


@pytest.mark.parametrize("case", load_reference_cases("two-sample") + load_reference_cases("serials"))
def test_matches_the_fifty_digit_reference(case):
    check_case(case)


@pytest.mark.parametrize("case", load_reference_cases("made-up"))
def test_matches_the_direct_computation(case):
    check_case(case)


@pytest.mark.parametrize("case", load_published_cases("schnabel") + load_published_cases("removal"))
def test_matches_the_published_cases(case):
    check_case(case)
