"""The formula steps of a spatial study."""

from engine.designs.spatial.density import DensityEstimate
from engine.designs.spatial.fitting import DetectionFit
from engine.designs.spatial.rows import AVERAGE_KEY, get_model_key
from engine.designs.spatial.schema import Detector
from engine.designs.spatial.selection import ModelSet
from engine.reporting.formula_steps import Step, format_fraction, format_terms, format_tex
from engine.reporting.teaching import Teaching
from engine.results.estimates import Row
from engine.results.result import Result

_HISTORY_STEPS = {
    Detector.MULTI: Step(
        "The traps compete, with hazards h = −log(1 − g) that sum to H. On each occasion an animal centred at x is "
        "missed, or caught in trap k, with these chances. Their product over occasions is P(x).",
        r"e^{-H}, \quad (1-e^{-H})\,\frac{h_k}{H}",
    ),
    Detector.PROXIMITY: Step(
        "With the hazard h = −log(1 − g), each trap misses or detects an animal centred at x on each occasion with "
        "these chances. Their product is P(x).",
        r"e^{-h}, \quad 1-e^{-h}",
    ),
    Detector.COUNT: Step(
        "With the hazard h = −log(1 − g), each trap detects an animal centred at x on each occasion y times with this "
        "chance. Their product is P(x).",
        r"\frac{h^y\,e^{-h}}{y!}",
    ),
}
_LIKELIHOOD_STEP = Step(
    "Sum over every cell x, of A hectares, in which a centre could lie. The estimates make this likelihood highest.",
    r"\log L = n\log D-D\,a+\sum_i\log\sum_x A\,P_i(x)",
)
_AREA_TEX = r"a = \sum_x A\,P(\text{caught}\mid x)"


def build_steps(result: Result, row: Row) -> list[Step]:
    models = result.get_capability(ModelSet)
    if row.key == AVERAGE_KEY:
        return [*_build_average_steps(models), *_build_density_steps(models.densities[-1], result.settings.z)]
    fit = next(fit for fit in models.fits if get_model_key(fit.spec) == row.key)
    if not fit.is_converged:
        return [Step(row.explanation, r"\hat D = \text{none}")]
    part = fit.parts[-1]
    estimate = fit.densities[-1] if fit.spec.has_session_density else fit.pooled_density
    return [
        *_build_function_steps(part),
        _HISTORY_STEPS[part.surveys[-1].layout.detector],
        _LIKELIHOOD_STEP,
        Step("The effective area, in hectares:", f"{_AREA_TEX} = {format_tex(estimate.area)}"),
        *_build_density_steps(estimate, result.settings.z),
    ]


def _build_average_steps(models: ModelSet) -> list[Step]:
    terms = [
        rf"{weight:.2f}\log {format_tex(fit.densities[-1].area)}"
        for fit, weight in zip(models.supported, models.weights, strict=True)
    ]
    return [
        Step(
            "Each model gives an effective area in hectares. It adds up the cells x, of area A, in which a centre "
            "could lie, each weighted by the chance that an animal centred there is caught at all.",
            _AREA_TEX,
        ),
        Step(
            "Average the models' areas on the log scale, with their AIC weights.",
            rf"a = \exp({format_terms(terms)}) = {format_tex(models.densities[-1].area)}",
        ),
    ]


def _build_function_steps(fit: DetectionFit) -> list[Step]:
    function = fit.spec.function
    formulas = []
    for item in fit.classes:
        sigma = format_tex(item.detection.sigma)
        exponent = format_fraction("d^2", rf"2\times {sigma}^2") if function.power == 2 else format_fraction("d", sigma)
        symbol = "h" if function.is_hazard else "g"
        formulas.append(rf"{symbol}(d) = {format_tex(item.detection.intercept)}\exp\left(-{exponent}\right)")
    text = "Detection falls with the distance d, in metres, from an animal's activity centre to the trap."
    steps = [Step(f"{text} Each sex has its own curve." if fit.spec.is_by_sex else text, r", \quad ".join(formulas))]
    if fit.spec.has_response:
        response = format_tex(fit.classes[0].detection.response)
        steps.append(
            Step("After a first capture the hazard is multiplied by the trap response.", rf"h' = {response}\,h")
        )
    return steps


def _build_density_steps(estimate: DensityEstimate, z: float) -> list[Step]:
    fraction = format_fraction(format_tex(estimate.seen), format_tex(estimate.area))
    lower, upper = map(format_tex, estimate.compute_limits(z))
    limits = rf"\Rightarrow\ {lower}\le D\le {upper}"
    density_step = Step(
        "The density per hectare is the number seen over that area.",
        rf"\hat D = \frac{{n}}{{a}} = {fraction} = {format_tex(estimate.density)}",
    )
    if not estimate.seen:
        return [density_step, Step("With none seen, the upper limit is the exact Poisson limit.", limits)]
    return [
        density_step,
        Step(
            "The variance of log D adds that of the number seen to that of the area.",
            rf"v = \frac{{1}}{{n}}+\text{{var}}(\log a) = {format_tex(estimate.log_sd**2)}, \quad "
            rf"\hat D\,e^{{\pm {z:.2f}\sqrt{{v}}}} \quad {limits}",
        ),
    ]


TEACHING = Teaching(None, build_steps)
