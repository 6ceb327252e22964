"""The view of one covariate: capture probability against it, a check of that fit, and the size of each category."""

import numpy as np

from engine.designs.histories.covariate_models import CovariateModel, CovariateModels, list_categories
from engine.designs.histories.individuals import Covariate
from engine.designs.histories.recapture_check import check_recaptures
from engine.formatting import format_confidence, format_interval, format_number
from gui.figures.description import Axis, Band, Bars, ColorRole, Figure, Item, Line, Points, Rug, Segments
from gui.figures.tables import CellTable, EstimateTable, TableColumn
from gui.figures.views.context import NothingToDrawError, ViewContext
from gui.figures.views.result_tables import build_method_table

_ERROR_BAR_SDS = 2
_CURVE_POINT_COUNT = 101
# The horizontal distance between the first-capture and recapture points of a category.
_SERIES_SPACING = 0.16
_LEADING_KEY_PREFIXES = ("huggins-", "effect-")


def draw(context: ViewContext) -> Figure:
    models = context.result.get_capability(CovariateModels)
    covariates = {covariate.name: covariate for covariate in models.individuals.covariates}
    if not covariates:
        raise NothingToDrawError("No covariate varies between these animals.")
    covariate = covariates[context.add_choice("covariate", "Covariate", {name: name for name in covariates})]
    plot_labels = {"capture": "Capture probability", "check": "Check"}
    if covariate.is_categorical:
        plot_labels["sizes"] = "Sizes"
    plot = context.add_choice("show", "Show", plot_labels, as_buttons=True)
    if plot == "sizes":
        return _draw_category_sizes(context, covariate)
    model = models.select_model(context.selected_key or context.result.headline_row_key)
    if model is None:
        raise NothingToDrawError("None of Huggins's models has a finite estimate for these data.")
    model_names = {key: candidate.name for key, candidate in models.models.items() if candidate.has_estimate}
    context.add_row_menu("Model", model_names, model.key)
    if plot == "capture":
        return _draw_capture_probability(context, models, model, covariate)
    return _draw_recapture_check(context, model, covariate)


def _build_category_axis(covariate: Covariate, names: list[str]) -> Axis:
    return Axis(covariate.name, -0.6, len(names) - 0.4, categories=names)


def _draw_capture_probability(
    context: ViewContext, models: CovariateModels, model: CovariateModel, covariate: Covariate
) -> Figure:
    items: list[Item] = []
    if covariate.is_categorical:
        values = covariate.observed_levels.astype(float)
        x_axis = _build_category_axis(covariate, [covariate.levels[level] for level in covariate.observed_levels])
    else:
        values = np.linspace(covariate.known_values.min(), covariate.known_values.max(), _CURVE_POINT_COUNT)
        margin = 0.03 * np.ptp(values)
        x_axis = Axis(covariate.name, values[0] - margin, values[-1] + margin)
        items.append(Rug(np.unique(covariate.known_values), label="Animals seen", color=ColorRole.MUTED))

    # The label, colour, whether the animal is marked, and horizontal offset of each series.
    series = [("Any capture", ColorRole.BLUE, False, 0.0)]
    if model.has_response:
        series = [
            ("First capture", ColorRole.BLUE, False, -_SERIES_SPACING / 2),
            ("Recapture", ColorRole.ORANGE, True, _SERIES_SPACING / 2),
        ]
    z = context.result.settings.z
    max_probability = 0.0
    for label, color, is_marked, offset in series:
        lower, fitted, upper = model.predict_capture_probability(covariate, values, z, is_marked=is_marked)
        max_probability = max(max_probability, upper.max())
        if covariate.is_categorical:
            positions = np.arange(values.size) + offset
            tooltips = [f"{p:.1%} ({low:.1%} to {high:.1%})" for low, p, high in zip(lower, fitted, upper, strict=True)]
            items.append(Segments(positions, lower, positions, upper, color=color))
            items.append(Points(positions, fitted, label=label, color=color, tooltip=tooltips.__getitem__))
        else:
            items.append(Band(values, lower, upper, color=color))
            items.append(Line(values, fitted, label=label, color=color))

    conditions = "on a typical occasion"
    if len(models.individuals.covariates) > 1:
        conditions += ", for an animal that is otherwise average"
    level = format_confidence(context.confidence)
    caption = f"Under {model.name}, {conditions}, with {level} limits. {models.test.verdict}"
    y_axis = Axis("Capture probability", 0, min(1.15 * max_probability, 1.02), "percent")
    title = f"Capture by {covariate.name}: {context.result.settings.description}"
    table = build_method_table(context.result, context.pins, lambda row: row.key.startswith(_LEADING_KEY_PREFIXES))
    return Figure(title, x_axis, y_axis, items, caption, tables=[table])


def _draw_recapture_check(context: ViewContext, model: CovariateModel, covariate: Covariate) -> Figure:
    names, observed, fitted, sd = check_recaptures(model, covariate)
    margin = _ERROR_BAR_SDS * sd

    positions = np.arange(len(names))
    tooltips = [
        f"{name}: {count:,} seen, {mean:,.1f} fitted" for name, count, mean in zip(names, observed, fitted, strict=True)
    ]
    fitted_label = f"Fitted by {model.name}"
    items = [
        Bars(positions, observed, label="Observed", tooltip=tooltips.__getitem__),
        Segments(positions, (fitted - margin).clip(0), positions, fitted + margin, color=ColorRole.ORANGE),
        Points(
            positions, fitted, "diamond", 10, label=fitted_label, color=ColorRole.ORANGE, tooltip=tooltips.__getitem__
        ),
    ]
    y_axis = Axis("Recaptures", 0, 1.1 * max(observed.max(), (fitted + margin).max(), 1), "integer")
    outlier_count = int((np.abs(observed - fitted) > margin).sum())
    verb = "is" if outlier_count < 2 else "are"
    caption = (
        f"Under {model.name}, {outlier_count or 'none'} of {len(names)} counts {verb} over two standard deviations out."
    )
    title = f"Recaptures by {covariate.name}: {context.result.settings.description}"
    columns = [
        TableColumn(covariate.name, names),
        TableColumn("Observed", observed),
        TableColumn("Fitted", fitted, "{:,.1f}".format),
    ]
    table = CellTable(columns, caption=f"The recaptures that {model.name} expects.", setting_key=None)
    return Figure(title, _build_category_axis(covariate, names), y_axis, items, caption, tables=[table])


def _draw_category_sizes(context: ViewContext, covariate: Covariate) -> Figure:
    quantities = context.result.quantities
    rows = [quantities[category.row.key] for category in list_categories(covariate) if category.row.key in quantities]
    if not rows:
        raise NothingToDrawError("These data give no estimate for the categories.")
    seen, sizes, lower, upper = np.array([(row.seen, row.estimate, row.lower, row.upper) for row in rows], float).T
    tooltips = [
        f"{format_number(size)} ({format_interval(low, high)})"
        for size, low, high in zip(sizes, lower, upper, strict=True)
    ]
    positions = np.arange(len(rows))
    estimate_label = f"Estimate, with its {format_confidence(context.confidence)} interval"
    items = [
        Bars(positions, seen, 0.6, label="Seen"),
        Segments(positions, lower, positions, upper, color=ColorRole.ORANGE),
        Points(positions, sizes, label=estimate_label, color=ColorRole.ORANGE, tooltip=tooltips.__getitem__),
    ]
    x_axis = _build_category_axis(covariate, list(covariate.build_category_masks()))
    y_axis = Axis("Number of animals", 0, 1.1 * upper.max(), "integer")
    title = f"Size by {covariate.name}: {context.result.settings.description}"
    table = EstimateTable("Category", rows, context.confidence, caption="The size of each category.", setting_key=None)
    return Figure(title, x_axis, y_axis, items, rows[0].explanation, tables=[table])
