"""The formula steps from a model's own interval to the one for field data. See `engine.inference.calibration`."""

import math

from engine.inference.calibration import LOWER_SD_RATIO, Calibration, get_offset
from engine.reporting.formula_steps import Step, format_tex
from engine.results.estimates import Summary


def build_calibration_steps(summary: Summary, calibration: Calibration, z: float) -> list[Step]:
    """`summary` has a calibrated headline."""
    model, seen = summary.model_headline, summary.seen
    offset = get_offset(seen, is_weighed=summary.is_weighed)
    lower, unseen, upper = (max(size - seen, 0) + offset for size in (model.lower, model.estimate, model.upper))
    below, above = calibration.compute_log_distances(lower, unseen, upper, z)
    n, u, z_tex = format_tex(seen), format_tex(unseen), f"{z:.3g}"
    upper_sd, hidden_sd = calibration.log_unseen_sd, calibration.hidden_fraction_sd
    steps = [
        Step(
            f"For field data, take the model's number unseen and its limits, each plus {offset:.3g}.",
            rf"u = {u}, \quad u_L = {format_tex(lower)}, \quad u_U = {format_tex(upper)}",
        ),
        Step(
            "Add an error in log u, in quadrature, to the distance down to the lower limit.",
            rf"d_L = \sqrt{{\log^2(u/u_L)+({z_tex}\times {upper_sd * LOWER_SD_RATIO:.3g})^2}} = {below:.3g},"
            rf" \quad L = {n}+\max(u\,e^{{-d_L}}-{format_tex(offset)},0)\approx {format_tex(summary.headline.lower)}",
        ),
    ]
    if math.isinf(above):
        return steps
    excess = rf"\sqrt{{u^2(e^{{d_U}}-1)^2+({z_tex}\times {hidden_sd:.3g}\times {n})^2}}"
    upper_step = Step(
        "Add a larger one upward, and then the individuals that are almost never caught.",
        rf"d_U = \sqrt{{\log^2(u_U/u)+({z_tex}\times {upper_sd:.3g})^2}} = {above:.3g},"
        rf" \quad U = {format_tex(model.estimate)}+{excess}\approx {format_tex(summary.headline.upper)}",
    )
    return [*steps, upper_step]
