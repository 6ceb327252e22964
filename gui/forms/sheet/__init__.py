"""The data table's widgets, which behave like a small spreadsheet.

A *row* is an index into the dataset, and a *view row* is an index into the rows on display. They differ when rows are
hidden by a filter or deleted.
"""
