import pytest

from engine.formatting import format_period


@pytest.mark.parametrize(
    ("label", "expected"),
    [("2021", "2021"), ("spring", "spring"), ("49", "period 49"), ("2021-09-12", "period 2021-09-12")],
)
def test_a_period_that_is_a_number_or_a_date_is_called_a_period(label, expected):
    assert format_period(label) == expected
