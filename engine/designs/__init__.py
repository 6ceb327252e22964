"""The registry of designs. Each is a subpackage, as `engine.design` describes, and an entry in `_PACKAGES`."""

from importlib import import_module

from engine.design import Design

_PACKAGES = (
    "two_sample",
    "stratified",
    "schnabel",
    "removal",
    "histories",
    "open",
    "robust",
    "spatial",
    "lists",
    "frequencies",
    "serials",
)
DESIGNS: dict[str, Design] = {
    design.key: design for design in (import_module(f"{__name__}.{package}").DESIGN for package in _PACKAGES)
}
