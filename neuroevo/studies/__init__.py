"""Comparisons and sweeps: many runs, their cache and their statistics."""
