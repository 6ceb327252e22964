"""Repeated samples in a table: a row for each visit, a row for each animal caught, or the animals' histories."""

from engine.designs.schnabel import DESIGN
from engine.importing.layout import ImportSchema
from engine.importing.visit_layouts import build_visit_layouts

IMPORT_SCHEMA = ImportSchema(build_visit_layouts(DESIGN.roles))
