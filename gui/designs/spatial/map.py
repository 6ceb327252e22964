"""The Map view: the traps, the movements between them and the estimated activity centres."""

import math

import numpy as np

from engine.designs.spatial.diagnostics import get_center_posterior
from engine.designs.spatial.habitat import Habitat
from engine.designs.spatial.messages import format_distance
from engine.designs.spatial.sample import SpatialData
from engine.designs.spatial.selection import ModelSet
from engine.designs.spatial.survey import UNKNOWN_SEX, Survey
from engine.formatting import format_confidence, format_count, format_list
from engine.numerics.arrays import FloatArray, IndexArray
from gui.designs.spatial.sessions import add_session_menu
from gui.figures.description import Axis, ColorRole, Dash, Figure, Item, Line, Points, Polygons, ScaleBar
from gui.figures.tables import CellTable, TableColumn
from gui.figures.views.context import ViewContext
from gui.figures.views.result_tables import build_method_table

_KEY_PREFIX = "individual:"
_MARGIN_FRACTION = 0.06
_MAX_LARGE_MARKS = 400
_ELLIPSE_ANGLES = np.linspace(0, 2 * math.pi, 73)


def draw(context: ViewContext) -> Figure:
    result = context.result
    data, models = result.get_capability(SpatialData), result.find_capability(ModelSet)
    session, subject = add_session_menu(context)
    survey = data.surveys[session]
    keys = [_KEY_PREFIX + name for name in survey.individual_names]
    selected = keys.index(context.selected_key) if context.selected_key in keys else None

    centers, covariances = survey.centroids, None
    center_label = "Mean location"
    if models is not None:
        centers, covariances = get_center_posterior(models, session).moments
        center_label = "Activity centre"

    def describe_individual(index: int) -> str:
        detections = format_count(int(survey.detection_counts[index]), "capture")
        traps = format_count(int(survey.spatial_recaptures[index]) + 1, "trap")
        return f"{survey.individual_names[index]}: {detections} at {traps}"

    is_crowded = survey.seen > _MAX_LARGE_MARKS
    items: list[Item] = [] if data.region.habitat is None else [_build_outline(data.region.habitat)]
    movement_color = ColorRole.SKY if selected is None else ColorRole.PALE
    items += [
        Line(*_trace_movements(survey, np.arange(survey.traps.size)), label="Movement", color=movement_color, width=1),
        _build_traps(survey),
        Points(
            centers[:, 0],
            centers[:, 1],
            size=4 if is_crowded else 7,
            label=center_label,
            color=ColorRole.BLUE if selected is None else ColorRole.MUTED,
            tooltip=describe_individual,
            keys=keys,
        ),
    ]
    caption = _describe_map(survey, has_centers=models is not None)
    if selected is not None:
        context.add_row_menu(
            "Show", {"": "Everyone", keys[selected]: survey.individual_names[selected]}, keys[selected]
        )
        items += _build_individual(survey, selected, centers[selected])
        caption = f"Individual {describe_individual(selected)}."
        if covariances is not None:
            items.append(_build_ellipse(centers[selected], covariances[selected], context.confidence))
    items.append(ScaleBar(color=ColorRole.TEXT))

    points = np.vstack([survey.layout.positions, centers])
    margin = max(_MARGIN_FRACTION * np.ptp(points, axis=0).max(), 1)
    (left, bottom), (right, top) = points.min(axis=0) - margin, points.max(axis=0) + margin
    tables = [_tabulate_individuals(data, survey, centers, keys)]
    return Figure(
        f"Map: {subject}",
        Axis("East (m)" if data.is_projected else "x (m)", left, right),
        Axis("North (m)" if data.is_projected else "y (m)", bottom, top),
        items,
        caption,
        hint="Click an individual, here or in the table, to see where it was caught.",
        tables=tables if models is None else [build_method_table(result, context.pins), *tables],
        is_equal_scale=True,
    )


def _build_outline(habitat: Habitat) -> Polygons:
    x, y = np.vstack([np.vstack([ring, [np.nan, np.nan]]) for ring in habitat.rings]).T
    if habitat.is_inside:
        return Polygons(x, y, opacity=0.12, label="Habitat", color=ColorRole.GREEN, width=1)
    return Polygons(x, y, label="Non-habitat", color=ColorRole.MUTED, width=1)


def _build_traps(survey: Survey) -> Points:
    layout = survey.layout
    capture_counts = np.bincount(survey.traps, minlength=len(layout.names))

    def describe_trap(index: int) -> str:
        return f"Trap {layout.names[index]}: {format_count(int(capture_counts[index]), 'capture')}"

    x, y = layout.positions.T
    return Points(x, y, "cross", 6, label="Trap", color=ColorRole.TEXT, width=1, tooltip=describe_trap)


def _trace_movements(survey: Survey, detections: IndexArray) -> tuple[FloatArray, FloatArray]:
    """Return x and y of the movements that end at `detections`, separated by NaN. A pair of traps is joined once."""
    ends = detections[survey.step_lengths[detections] > 0]
    trap_pairs = np.unique(np.sort(np.column_stack([survey.traps[ends - 1], survey.traps[ends]])), axis=0)
    vertices = np.full((len(trap_pairs), 3, 2), np.nan)
    vertices[:, :2] = survey.layout.positions[trap_pairs]
    return vertices[..., 0].ravel(), vertices[..., 1].ravel()


def _build_individual(survey: Survey, individual: int, center: FloatArray) -> list[Item]:
    detections = np.flatnonzero(survey.individuals == individual)
    name, color = survey.individual_names[individual], ColorRole.ORANGE

    def describe_capture(index: int) -> str:
        trap = survey.traps[detections[index]]
        occasions = np.unique(survey.occasions[detections[survey.traps[detections] == trap]]) + 1
        return f"{name} at trap {survey.layout.names[trap]}, occasion {format_list(list(map(str, occasions)), 8)}"

    x, y = survey.locations[detections].T
    return [
        Line(*_trace_movements(survey, detections), color=color),
        Points(x, y, "ring", 13, label=f"Captures of {name}", color=color, tooltip=describe_capture),
        Points(center[:1], center[1:], size=11, label=f"Centre of {name}", color=color),
    ]


def _build_ellipse(center: FloatArray, covariance: FloatArray, confidence: float) -> Line:
    """Return the region that holds `confidence` of a normal distribution with the posterior's moments."""
    radius = math.sqrt(-2 * math.log1p(-confidence))
    circle = radius * np.array([np.cos(_ELLIPSE_ANGLES), np.sin(_ELLIPSE_ANGLES)])
    x, y = center[:, None] + np.linalg.cholesky(covariance) @ circle
    label = f"{format_confidence(confidence)} region for its centre"
    return Line(x, y, label=label, color=ColorRole.ORANGE, dash=Dash.DASHED, width=1.5)


def _describe_map(survey: Survey, *, has_centers: bool) -> str:
    text = f"{format_count(survey.seen, 'individual')} seen."
    movements = survey.step_lengths[survey.step_lengths > 0]
    if movements.size:
        text += (
            f" The median movement between traps is {format_distance(float(np.median(movements)))}, "
            f"and the longest {format_distance(float(movements.max()))}."
        )
    if has_centers:
        text += (
            " Each centre is the mean of where it could lie; the density also counts animals that were never caught."
        )
    return text


def _tabulate_individuals(data: SpatialData, survey: Survey, centers: FloatArray, keys: list[str]) -> CellTable:
    columns = [TableColumn("Individual", survey.individual_names)]
    if data.sex_labels:
        sexes = ["" if sex == UNKNOWN_SEX else data.sex_labels[sex] for sex in survey.sexes]
        columns.append(TableColumn("Sex", sexes))
    columns += [
        TableColumn("Captures", survey.detection_counts.astype(float)),
        TableColumn("Traps", (survey.spatial_recaptures + 1).astype(float)),
        TableColumn("Centre x (m)", centers[:, 0]),
        TableColumn("Centre y (m)", centers[:, 1]),
    ]
    return CellTable(
        columns, keys, name="Individuals", caption="Each individual seen, and its estimated centre.", is_in_report=False
    )
