"""A result as tables, spreadsheets, methods text and formula steps."""
