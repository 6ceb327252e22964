"""The views of a table of log-linear models, which histories and lists share."""

from engine.loglinear.report import ModelDetails
from engine.results.result import Result
from gui.figures.views import View
from gui.figures.views.catalogue import has_capability, has_likelihood

_PACKAGE = "gui.figures.views"
_has_models = has_capability(ModelDetails)


def _has_only_models(result: Result) -> bool:
    """This is false for two occasions or lists, which also have a two-sample likelihood whose views come first."""
    return _has_models(result) and not has_likelihood(result)


LEADING_MODEL_VIEWS = (
    View("models", "Models", f"{_PACKAGE}.models", _has_only_models),
    View("likelihood", "Likelihood", f"{_PACKAGE}.profile", _has_only_models),
)
MODELS = View("models", "Models", f"{_PACKAGE}.models", _has_models)
MODEL_CHECKS = View("checks", "Checks", ".fit_checks", _has_models)
"""A design that lists this view supplies its own `fit_checks` module, which chooses the cells to show."""
