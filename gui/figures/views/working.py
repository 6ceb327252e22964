"""The selected method's formula with the study's numbers substituted, and Bayes's rule as a table."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.designs import DESIGNS
from engine.errors import StudyError
from engine.inference.likelihood import Likelihood
from engine.inference.posterior import log_prior_normalizer
from engine.numerics.arrays import FloatArray
from engine.reporting import tables
from engine.reporting.calibration_steps import build_calibration_steps
from engine.reporting.formula_steps import Step, format_limits, format_tex
from engine.results.calibrated import get_headline_summary
from engine.results.estimates import Row
from engine.results.result import Result
from gui.figures.description import NO_AXIS, Figure, FormulaStep
from gui.figures.tables import CellTable, TableColumn, format_significant
from gui.figures.typesetting import typeset_fragments
from gui.figures.views.common import replace_infinite
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.posterior import get_posterior

_MAX_MENU_METHODS = 40
_DEFAULT_ROW_COUNT = 400
_MAX_ROW_COUNT = 100_000
_MAX_SIZE = 10**15
# Near the logarithm of the smallest number that floating point holds at full precision, with a margin for the prior.
_MIN_LOG_LIKELIHOOD = -600


def draw(context: ViewContext) -> Figure:
    result = context.result
    rows = tables.build_paired_rows(result)
    row = _choose_row(context, rows)
    steps = [
        FormulaStep(step.text, typeset_fragments(step.latex) if step.latex else ())
        for step in _list_steps(result, row, rows)
    ]
    title = f"{row.label}: {result.settings.description}"
    if result.likelihood is None:
        return Figure(title, NO_AXIS, NO_AXIS, (), steps=steps)
    table = _build_bayes_table(result, result.likelihood, _choose_sizes(context, result.likelihood))
    return Figure(title, NO_AXIS, NO_AXIS, (), steps=steps, tables=[table])


def _choose_row(context: ViewContext, rows: Sequence[Row]) -> Row:
    """Declare the menu of methods, and return the selected row or else the first."""
    key = context.selected_key
    selected_row = next((row for row in rows if key and key in (row.key, row.estimate_key)), rows[0])
    options = {row.key: row.label.partition(":")[0] for row in (*rows[:_MAX_MENU_METHODS], selected_row)}
    context.add_row_menu("Method", options, selected_row.key)
    return selected_row


def _list_steps(result: Result, row: Row, rows: Sequence[Row]) -> list[Step]:
    """Return the design's steps for `row` or, if it has none, a step that states the row's values."""
    if row.key == tables.HEADLINE_KEY and result.headline.is_calibrated and result.calibration is not None:
        model_result = replace(result, headline=result.model_headline)
        model_rows = tables.build_paired_rows(model_result)
        calibration_steps = build_calibration_steps(get_headline_summary(result), result.calibration, result.settings.z)
        return [*_list_steps(model_result, model_rows[0], model_rows), *calibration_steps]
    teaching = DESIGNS[result.settings.design].teaching
    steps = teaching.list_steps(result, row)
    if steps:
        return steps
    if row.key == tables.HEADLINE_KEY:
        # A headline that equals no row is usually one row's estimate with a wider interval.
        source_row = next((other for other in rows[1:] if other.estimate == row.estimate), None)
        if source_row is not None:
            steps = teaching.list_steps(result, source_row)
    symbol = result.settings.measure.symbol
    formula = rf"\hat {symbol} = {format_tex(row.estimate)}, \quad {format_limits(row, symbol)}"
    return [*steps, Step(row.explanation, formula)]


def _choose_sizes(context: ViewContext, likelihood: Likelihood) -> FloatArray:
    """Declare the fields for the range of the table, and return each N in it."""
    max_prior_size = context.result.settings.prior.upper
    min_size = int(likelihood.min_size)
    mle = int(min(replace_infinite(float(likelihood.mle), float(likelihood.min_size), 1), _MAX_SIZE))
    default_first = min_size if mle - min_size < _DEFAULT_ROW_COUNT else mle - 3
    first = context.add_count_field("from", "N from", min(default_first, _MAX_SIZE), minimum=1)
    is_prior_limit_near = first <= max_prior_size < first + _MAX_ROW_COUNT
    default_last = max_prior_size if is_prior_limit_near else first + _DEFAULT_ROW_COUNT - 1
    last = context.add_count_field("to", "to", int(min(default_last, _MAX_SIZE)), minimum=first)
    if last - first >= _MAX_ROW_COUNT:
        raise StudyError("to", f"The table holds up to {_MAX_ROW_COUNT:,} rows. Choose a shorter range.")
    return np.arange(first, last + 1, dtype=float)


def _build_bayes_table(result: Result, likelihood: Likelihood, sizes: FloatArray) -> CellTable:
    """Return the prior, the likelihood, their product and any posterior at each of `sizes`."""
    prior = result.settings.prior
    min_size = int(likelihood.min_size)
    is_possible = sizes >= min_size
    is_in_prior = sizes <= prior.upper
    # Each function is evaluated only inside its support, and is 0 outside it.
    possible_sizes = np.maximum(sizes, min_size)
    log_total = log_prior_normalizer(prior)
    prior_weights = np.where(
        is_in_prior, np.exp(prior.log_weight(np.minimum(sizes, prior.upper)) - (log_total or 0)), 0
    )
    is_relative = bool(likelihood.max_log_likelihood < _MIN_LOG_LIKELIHOOD)
    log_offset = likelihood.max_log_likelihood if is_relative else 0
    likelihoods = np.where(is_possible, np.exp(likelihood.log_likelihood(possible_sizes) - log_offset), 0)
    columns = [
        TableColumn("N", sizes),
        TableColumn("Prior weight" if log_total is None else "Prior", prior_weights, format_significant),
        TableColumn("Relative likelihood" if is_relative else "Likelihood", likelihoods, format_significant),
        TableColumn("Product", prior_weights * likelihoods, format_significant),
    ]
    try:
        posterior = get_posterior(result)
    except NothingToDrawError:
        return CellTable(columns, caption="The products have no finite sum under this prior, so there is no posterior.")
    log_probabilities = posterior.log_probability(np.minimum(possible_sizes, prior.upper))
    probabilities = np.where(is_possible & is_in_prior, np.exp(log_probabilities), 0)
    caption = (
        "Bayes's rule: each posterior is its product over the sum of the products for every N. "
        f"These rows hold {math.fsum(probabilities):.1%} of it."
    )
    return CellTable([*columns, TableColumn("Posterior", probabilities, format_significant)], caption=caption)
