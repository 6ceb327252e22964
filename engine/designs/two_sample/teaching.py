"""Two samples in the Population and Working views, with or without lost tags."""

from engine.designs.two_sample.tag_loss import teaching as tag_loss
from engine.designs.two_sample.tag_loss.sample import TagCounts
from engine.lincoln_petersen import teaching as lincoln_petersen
from engine.reporting.formula_steps import Step
from engine.reporting.teaching import SampleSimulator, Teaching
from engine.results.estimates import Row
from engine.results.result import Result


def _build_simulator(result: Result) -> SampleSimulator:
    if result.find_capability(TagCounts) is None:
        return lincoln_petersen.SimulatedTwoSample.from_result(result)
    return tag_loss.SimulatedTagLoss.from_result(result)


def _build_steps(result: Result, row: Row) -> list[Step]:
    if row.key in tag_loss.ROW_KEYS and result.find_capability(TagCounts) is not None:
        return tag_loss.build_steps(result, row)
    return lincoln_petersen.build_steps(result, row)


TEACHING = Teaching(_build_simulator, _build_steps)
