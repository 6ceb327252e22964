"""The population picture of capture histories, and the formula steps of each row."""

import math

from engine.designs.histories import messages
from engine.designs.histories.analysis import HistoriesDetails
from engine.designs.histories.covariate_models import HUGGINS_VARIANTS, CovariateModels
from engine.designs.histories.jackknife import compute_jackknife_coefficient
from engine.lincoln_petersen import teaching as two_sample_teaching
from engine.lincoln_petersen.analysis import TwoSample
from engine.loglinear.headline import FULL_MODEL_KEY
from engine.loglinear.teaching import HistorySimulator, build_model_steps, format_seen_plus_unseen
from engine.reporting.formula_steps import Step, format_fraction, format_limits, format_terms, format_tex
from engine.reporting.teaching import Teaching
from engine.results.estimates import Row
from engine.results.result import Result

_HETEROGENEITY_TERMS = {
    "chao": r"+\sum_{j\ge 3}\tau_j\max(k-j+1,0)",
    "poisson": r"+\tau\,(2^k-1)",
    "darroch": r"+\tau\,k^2/2",
    "gamma": r"-\tau\log(1+k/3.5)",
}
_UNSEEN_FORMULA = r"n\,\frac{P(\text{never caught})}{P(\text{caught})}"


def build_steps(result: Result, row: Row) -> list[Step]:
    if result.find_capability(TwoSample) and (steps := two_sample_teaching.build_steps(result, row)):
        return steps
    family, _, variant = row.key.partition("-")
    if family == "jackknife":
        return _build_jackknife_steps(result, row, order=int(variant))
    if row.key in HUGGINS_VARIANTS:
        return _build_huggins_steps(result, row)
    if row.key == FULL_MODEL_KEY:
        return _build_mtbh_steps(result, row)
    if family == "Mtb":
        text = "Capture probability depends on the occasion j and on an earlier capture (b)."
        return build_model_steps(result, row, Step(text, r"\text{logit}\,p = \alpha_j+\beta\,b"), _UNSEEN_FORMULA)
    if family in ("Mb", "Mbh"):
        text = "First captures fall by a fixed ratio q"
        text += ", from the second occasion on." if family == "Mbh" else "."
        return build_model_steps(result, row, Step(text, r"E(u_{j+1}) = q\,E(u_j)"), r"\sum_{j>t}E(u_j)")
    capture_terms = r"\sum_j\beta_j x_j" if "t" in family else r"\beta k"
    text = "The expected number of animals with a history x, which has k captures:"
    return build_model_steps(
        result, row, Step(text, rf"\log\mu = g+{capture_terms}{_HETEROGENEITY_TERMS.get(variant, '')}")
    )


def _build_mtbh_steps(result: Result, row: Row) -> list[Step]:
    text = "Capture probability depends on the occasion j, on an earlier capture (b) and on the animal (z)."
    predictor = r"\alpha_j+\beta\,b+\sigma z"
    models = result.find_capability(CovariateModels)
    if models is not None and models.test.is_significant:
        text += " Its covariates are x."
        predictor += r"+\gamma\cdot x"
    return [
        Step(text, rf"\text{{logit}}\,p = {predictor}, \quad z\sim\text{{Normal}}(0,1)"),
        Step(
            "Take the posterior median of the number never caught.",
            format_seen_plus_unseen(result, row, _UNSEEN_FORMULA),
        ),
        Step("The posterior's tails give the interval.", format_limits(row)),
    ]


def _build_huggins_steps(result: Result, row: Row) -> list[Step]:
    variant = HUGGINS_VARIANTS[row.key]
    text = "The chance that animal i is caught on occasion j depends on its covariates x"
    predictor = r"\alpha_j" if variant.by_occasion else r"\alpha"
    if variant.has_response:
        text += ", and on an earlier capture (b)"
        predictor += r"+\beta\,b"
    model_step = Step(f"{text}.", rf"\text{{logit}}\,p_{{ij}} = {predictor}+\gamma\cdot x_i")
    model = result.get_capability(CovariateModels).models.get(row.key)
    if model is None or not model.has_estimate:
        return [model_step, Step(row.explanation)]
    effects = (
        rf"\gamma_{{{number}}} = {format_tex(effect.estimate)}"
        for number, effect in enumerate(model.iter_effect_rows(0), start=1)
    )
    first_terms = (format_fraction(1, f"{1 / (1 + odds):.3g}") for odds in model.fit.unseen[:3])
    return [
        model_step,
        Step(
            "Maximise the likelihood of the histories, given that each animal was caught at all. The effects γ are in "
            "the order of the table.",
            r", \quad ".join(effects),
        ),
        Step("Each animal's probability of being caught at all:", r"P_i = 1-\prod_j(1-p_{ij})"),
        Step(
            "Each animal stands for 1/P like it.",
            rf"\hat N = \sum_i\frac{{1}}{{P_i}} = {format_terms(first_terms)}+\cdots = {format_tex(row.estimate)}",
        ),
        Step("The interval is lognormal in the unseen.", format_limits(row)),
    ]


def _build_jackknife_steps(result: Result, row: Row, order: int) -> list[Step]:
    if math.isnan(row.estimate or math.nan):
        return [Step(row.explanation)]
    frequencies = result.get_capability(HistoriesDetails).observed[1:]
    terms = format_tex(result.seen)
    for i in range(1, order + 1):
        weight = float(compute_jackknife_coefficient(order, i, frequencies.size)) - 1
        terms += rf"{weight:+.4g}\times {format_tex(frequencies[i - 1])}"
    formula = rf"\hat N = n+\sum_{{i\le {order}}}(a_i-1)f_i = {terms} = {format_tex(row.estimate)}"
    return [Step("Weight the numbers caught once, twice and so on.", formula)]


TEACHING = Teaching(
    lambda result: HistorySimulator.from_result(result, messages.FREQUENCY_LABELS, messages.ADD_OCCASION_LABEL),
    build_steps,
)
