"""Arithmetic that stays accurate, and takes the same time, for any N."""
