"""Capture histories: on which of t occasions each animal was caught. The models follow Baillargeon and Rivest (2007).

No table of the 2^t histories is built. Without covariates, every likelihood depends on the data only through
`SufficientStatistics`.
"""

from engine.design import Design
from engine.designs.histories.schema import HistoriesInputs
from engine.history_table import build_history_columns
from engine.options import CALIBRATION, CUTOFF, Option
from engine.table import roles

DESIGN = Design(
    key="histories",
    title="Capture histories",
    description="I know which individual was caught on which occasion.",
    package=__name__,
    data_keys=("histories", "names", "animals", "covariates"),
    schema=HistoriesInputs,
    data_roles=(*roles.INDIVIDUAL_ROLES, roles.OCCASION, roles.DATE, roles.MEMBERS, roles.COVARIATE),
    build_columns=build_history_columns,
    hint="A digit for each occasion: 101 was caught on the first and third.",
    options=(CALIBRATION, CUTOFF, Option("names", "Occasion names", "names", "With commas between them.")),
    other_keys=("model",),
    importer_keys=("fill_missing",),
)
