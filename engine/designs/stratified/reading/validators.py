"""The validators of a stratified study's tables."""

from collections.abc import Iterator

from engine.designs.stratified import RELEASE_TIME
from engine.importing.header_aliases import YEAR
from engine.importing.sample import ColumnSample, has_dates
from engine.importing.templates import QuestionTemplate
from engine.importing.validators import ValidationContext, parse_sample_days
from engine.table.dataset import Question
from engine.table.roles import DATE, OCCASION, PERIOD

_RUN_ACROSS_YEARS = QuestionTemplate(
    "role",
    "The strata continue across the new year. Is each {name} a separate run?",
    {"period": "Yes", "unused": "No, the rows are one run"},
    "For several runs that each span the new year, add a column such as Season, with values such as 2019/20.",
)
_MAX_DAYS_BETWEEN_STRATA = 14
_LAST_WEEK = 52


def check_run_across_years(context: ValidationContext) -> Iterator[Question]:
    """Calendar years as periods would split a winter run, and the headline would count only its last part."""
    for years in context.find_undecided(PERIOD):
        for times in context.sample.find_columns(context.mapping.roles, OCCASION, DATE, RELEASE_TIME)[:1]:
            if years.matches(YEAR) and _continues_across_years(years, times):
                yield context.build_question(_RUN_ACROSS_YEARS, years)


def _continues_across_years(years: ColumnSample, times: ColumnSample) -> bool:
    is_dated = has_dates(times)
    values = parse_sample_days(times) if is_dated else times.integers
    values_by_year: dict[int, list[int]] = {}
    for year, value in zip(years.integers, values, strict=True):
        if value >= 0:
            values_by_year.setdefault(year, []).append(value)
    boundaries = [
        (max(values_by_year[year - 1]), min(own)) for year, own in values_by_year.items() if year - 1 in values_by_year
    ]
    if is_dated:
        return any(0 < first - last <= _MAX_DAYS_BETWEEN_STRATA for last, first in boundaries)
    return any(last in (_LAST_WEEK, _LAST_WEEK + 1) and first == 1 for last, first in boundaries)
