"""Two samples: the checks on the three counts. The models are in `engine.lincoln_petersen` and `tag_loss`."""

from engine.design import Analysis
from engine.designs.two_sample import messages
from engine.designs.two_sample.schema import TwoSampleInputs
from engine.designs.two_sample.tag_loss.analysis import TagLossSample, fit_groups
from engine.designs.two_sample.tag_loss.sample import TagCounts
from engine.errors import InsufficientDataError
from engine.lincoln_petersen.analysis import TwoSample


def build_sample(inputs: TwoSampleInputs) -> TwoSample | TagLossSample:
    """Return the sample, or raise `StudyError` if the counts are impossible or give no estimate."""
    marked, caught, recaptured = inputs.marked, inputs.caught, inputs.recaptured
    for field, count in (("caught", caught), ("marked", marked)):
        if recaptured > count:
            raise messages.TOO_MANY_RECAPTURES.build(recaptured=recaptured, count=count, field=field)
    if not marked or not caught:
        empty_field = "caught" if marked else "marked"
        seen = marked + caught
        raise InsufficientDataError(empty_field, messages.describe_empty_sample(empty_field, seen), seen)
    counts = TwoSample(marked, caught, recaptured)
    tags = TagCounts.from_inputs(counts, inputs)
    return TagLossSample(tags) if tags.has_retention_data else counts


ANALYSIS = Analysis(build_sample, fit_groups)
