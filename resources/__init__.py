"""The icon, themes, examples, help pages and packaging files."""

from pathlib import Path

RESOURCE_DIRECTORY = Path(__file__).parent
