"""The single source of the version number."""

VERSION = "1.3.1"
