"""What a headline estimates and by which model, for the window, its row in a table and the report."""

import math

from engine.notes import render
from engine.reporting import messages
from engine.results.result import Result


def find_model_name(result: Result) -> str:
    """Return the short name of the method whose estimate the headline is, or "" for a total or no estimate."""
    estimate = result.headline.estimate
    if result.groups is not None or not math.isfinite(estimate):
        return ""
    rows = [row for row in result.rows.values() if row.estimate == estimate]
    row = result.rows.get(result.headline_row_key) or next(iter(rows), None)
    # A colon separates a model's name from its description.
    return "" if row is None or row.estimate != estimate else row.label.partition(":")[0]


def describe_subject(result: Result, group_name: str | None = None) -> str:
    """Return what the headline estimates, such as "Population size in 2021". `group_name` is the open group's."""
    text = messages.BIOMASS if result.is_weighed else result.settings.measure.name
    if group_name is not None:
        text = render(messages.SUBJECT_OF_GROUP, subject=text, group=group_name)
    if result.periods is not None:
        text = render(messages.SUBJECT_IN_PERIOD, subject=text, period=result.periods.timeline.last_label)
    return text


def describe_headline_row(result: Result) -> str:
    """Return the label of a headline whose interval is not that of any one row."""
    method = result.headline.method
    model = find_model_name(result)
    if model.casefold() in method.casefold():
        label = method[:1].upper() + method[1:]
    else:
        label = model if result.headline.is_calibrated else f"{model}, {method}"
    return render(messages.CALIBRATED_ROW, model=label) if result.headline.is_calibrated else label
