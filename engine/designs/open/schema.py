"""The inputs of a study of an open population."""

from engine.survival.schema import SurvivalInputs


class OpenInputs(SurvivalInputs, frozen=True):
    """An open population has no inputs beyond those that it shares with the robust design."""
