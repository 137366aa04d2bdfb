"""Comparators that learn from a teacher instead of searching."""
