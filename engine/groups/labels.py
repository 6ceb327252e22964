"""What the groups' labels say about how they relate: which differ in time, and which are the same site."""

import re
from collections.abc import Mapping
from functools import lru_cache

Labels = Mapping[str, str]
"""A group's value in each grouping column, by heading."""

_TIME_HEADING = re.compile(
    r"(?<![a-z])(years?|yr|seasons?|sessions?|periods?|months?|weeks?|days?|dates?|jahr|ann[ée]e|a[ñn]o|datum|fecha)"
    r"(?![a-z]| ?class)"
)
_CATEGORY_HEADING = re.compile(r"(?<![a-z])(species|spp?|taxon|taxa|sex|gender|(life)?stage|age|class|cohort)(?![a-z])")
_CAMEL_CASE_BOUNDARY = re.compile("(?<=[a-z])(?=[A-Z])")
_TIME_NAME = re.compile(r"(19|20)\d\d([-/]\d\d){0,2}|(day|week|wk|month|year)[ _]?\d+", re.IGNORECASE)
# The heading under which a table shows the names of groups that have no labels.
_DEFAULT_HEADING = "Group"


@lru_cache(maxsize=256)
def _matches(pattern: re.Pattern[str], heading: str) -> bool:
    return bool(pattern.search(_CAMEL_CASE_BOUNDARY.sub(" ", heading).lower()))


def is_grouped_by_time(labels_by_group: Mapping[str, Labels]) -> bool:
    """Return whether the groups differ in a column whose heading denotes time.

    Without any labels, the test is whether every group's name is a year, a date or a time such as "Week 9".
    """
    headings = {heading for labels in labels_by_group.values() for heading in labels}
    if headings <= {_DEFAULT_HEADING}:
        return len(labels_by_group) > 1 and all(map(_TIME_NAME.fullmatch, labels_by_group))
    return any(
        len({labels.get(heading) for labels in labels_by_group.values()}) > 1
        for heading in headings
        if _matches(_TIME_HEADING, heading)
    )


def drop_time_labels(labels: Labels) -> Labels:
    return {heading: value for heading, value in labels.items() if not _matches(_TIME_HEADING, heading)}


def drop_category_labels(labels: Labels) -> Labels:
    """Return `labels` without those such as species or sex, whose groups share one site and its area."""
    return {heading: value for heading, value in labels.items() if not _matches(_CATEGORY_HEADING, heading)}
