"""The column-mapping screen of an import."""
