"""The population as a grid of seen and unseen individuals. The sample can be redrawn, extended or repeated."""

import math
from dataclasses import replace

import numpy as np

from engine.api import fit
from engine.designs import DESIGNS
from engine.errors import StudyError
from engine.reporting.tables import build_paired_rows
from engine.reporting.teaching import SampleSimulator
from gui.figures.description import NO_AXIS, Figure, FigureHeadline
from gui.figures.views import sample_playback
from gui.figures.views.common import get_plausible_size
from gui.figures.views.context import ViewContext
from gui.figures.views.population_grid import create_grid
from gui.figures.views.result_tables import tabulate_methods

_MAX_EXTRA_DRAWS = 1000


def draw(context: ViewContext) -> Figure:
    result = context.result
    build_simulator = DESIGNS[result.settings.design].teaching.build_simulator
    assert build_simulator is not None
    observed_sample = build_simulator(result)
    grid = create_grid(observed_sample, result)
    # A seed of 0 means the observed sample.
    seed = context.get_stored_count("seed")
    extra_draw_count = context.get_stored_count("more")
    played_count = context.get_stored_count("samples")
    is_simulated = bool(seed or extra_draw_count or played_count)
    has_true_size = is_simulated or grid.known_size is not None

    if played_count:
        context.add_button("Draw one more", samples=played_count + 1)
    else:
        context.add_button(observed_sample.extra_sampling_label, more=min(extra_draw_count + 1, _MAX_EXTRA_DRAWS))
    context.add_button("Draw again", seed=seed + 1, more=None, samples=1 if played_count else None)
    if result.simulator is not None:
        context.add_player("samples", "Play many samples", sample_playback.get_sample_count(result.simulator))
    if is_simulated:
        context.add_button("Back to my data", seed=None, more=None, samples=None, truth=None)
    reveal_label = "Show the truth" if has_true_size else "Show the unseen"
    is_revealed = context.add_toggle("reveal", reveal_label, default=not grid.is_size_secret)
    size = max(get_plausible_size(result) if grid.known_size is None else grid.known_size, grid.min_size)
    # A study that has a true N is simulated from that one alone.
    if is_simulated and grid.known_size is None:
        size = context.add_count_field("truth", "True N", size, grid.min_size, is_visible=is_revealed)
    if played_count:
        return sample_playback.draw(context, size, seed, played_count, shows_truth=is_revealed)

    generator = np.random.default_rng(seed)
    sample = grid.position_sample(size)
    if seed:
        sample = sample.resample(size, generator)
    for index in range(min(extra_draw_count, _MAX_EXTRA_DRAWS)):
        context.progress(index / extra_draw_count)
        sample = sample.with_extra_sampling(size, generator)

    unseen_label = None
    if is_revealed and has_true_size:
        unseen_label = "Unseen"
    elif is_revealed and math.isfinite(result.headline.estimate):
        unseen_label = "Unseen, estimated"
    items, individuals_per_cell = grid.build_items(context, sample, size, unseen_label, seed)
    caption = "Simulated, with every assumption holding." if is_simulated else f"Your data. {result.seen_text}"
    if has_true_size and is_revealed:
        caption += f" The true N is {size:,}."
    if individuals_per_cell > 1:
        caption += f" Each dot stands for {individuals_per_cell:,}."
    if is_simulated:
        return _with_estimate(context, Figure("A simulated sample", NO_AXIS, NO_AXIS, items, caption), sample)
    return Figure(f"Population: {result.settings.description}", NO_AXIS, NO_AXIS, items, caption)


def _with_estimate(context: ViewContext, figure: Figure, sample: SampleSimulator) -> Figure:
    """Return `figure` with the headline and the table of the simulated `sample`, in place of the study's."""
    settings = context.result.settings
    study = {"design": settings.design, "confidence": context.confidence, **sample.inputs}
    if not settings.is_calibrated:
        study["calibration"] = "none"
    try:
        result = fit(study, context.progress)
    except StudyError:
        return replace(figure, headline=FigureHeadline("No estimate", "A simulated sample"))
    label = f"A simulated sample: {sample_playback.get_estimator_name(result)}"
    table = tabulate_methods(result, build_paired_rows(result), "The simulated sample's estimate by each method.")
    return replace(figure, headline=FigureHeadline(result.estimate_text, label, result.interval_text), tables=[table])
