"""File formats: from bytes to a table of text cells, and the header and the data rows within it."""
