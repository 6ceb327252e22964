"""The views of capture histories."""

from engine.designs.histories.covariate_models import CovariateModels
from engine.results.result import Result
from gui.figures.views import View
from gui.figures.views.catalogue import CONFIDENCE_CURVE, DesignViews
from gui.figures.views.loglinear import LEADING_MODEL_VIEWS, MODEL_CHECKS, MODELS


def _has_covariates(result: Result) -> bool:
    models = result.find_capability(CovariateModels)
    return models is not None and bool(models.individuals.covariates)


VIEWS = DesignViews(
    leading=(
        CONFIDENCE_CURVE,
        View("covariates", "Covariates", f"{__name__}.covariates", _has_covariates),
        *LEADING_MODEL_VIEWS,
    ),
    trailing=(MODELS, MODEL_CHECKS),
)
