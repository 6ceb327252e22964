"""What a design's headline estimates."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    name: str
    symbol: str = "N"
    unit: str = ""
    """Follows the number, as in "13.4 per hectare"."""
    is_count: bool = True
    """Whether it counts individuals, of which some were seen. Anything else is never added up or divided by an area."""

    @property
    def axis_label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


POPULATION_SIZE = Measure("Population size")
