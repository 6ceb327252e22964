"""Spatial capture-recapture: density from where, as well as when, individuals were caught."""

from engine.design import Design
from engine.designs.spatial.roles import DATA_ROLES
from engine.designs.spatial.schema import SpatialInputs
from engine.designs.spatial.tabulation import build_capture_columns, build_trap_tables
from engine.measure import Measure
from engine.options import CALIBRATION, Option

DESIGN = Design(
    key="spatial",
    title="Spatial: density",
    description="I know where each trap stood, and want the number per hectare.",
    package=__name__,
    data_keys=("captures", "traps", "occasion_count", "usage", "sex", "sessions", "detector", "buffer"),
    schema=SpatialInputs,
    data_roles=DATA_ROLES,
    build_columns=build_capture_columns,
    build_extra_tables=build_trap_tables,
    hint="A row for each capture: the individual, the occasion and the trap. A row for each trap: its x and y.",
    measure=Measure("Density", "D", "per hectare", is_count=False),
    importer_keys=("traps_from_captures",),
    options=(
        CALIBRATION,
        Option(
            "detector",
            "The traps",
            "choice",
            "Cages, pitfalls and nets hold an animal. Cameras and hair snares leave it free to visit others.",
            choices={
                "auto": "As the data suggest",
                "multi": "Hold it (multi-catch)",
                "proximity": "Leave it free (proximity)",
                "count": "Count each visit",
            },
            section="",
        ),
        Option(
            "habitat",
            "Habitat outline",
            "json file",
            "GeoJSON polygons, in the traps' coordinates, of the habitat or of water and other non-habitat.",
            file_filter="GeoJSON (*.geojson *.json)",
            section="",
        ),
        Option(
            "coordinates",
            "Coordinates in",
            "choice",
            "Longitude and latitude are projected to metres. Columns with those headings need no choice here.",
            choices={
                "auto": "Metres, if plausible",
                "metres": "Metres",
                "kilometres": "Kilometres",
                "degrees": "Degrees",
            },
        ),
        Option(
            "outline_shows",
            "The outline shows",
            "choice",
            "Whether its polygons are where animals can live, or where they cannot, such as a lake.",
            choices={"auto": "Habitat, if it holds the traps", "habitat": "Habitat", "non-habitat": "Non-habitat"},
        ),
        Option("region_area", "Region (ha)", "real", "Gives the number in this area of habitat.", "around the traps"),
        Option("buffer", "Buffer (m)", "real", "How far from a trap an activity centre can lie.", "from the data"),
    ),
)
