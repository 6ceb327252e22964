"""Exporting a report as a PDF, a Word document or a self-contained web page."""
