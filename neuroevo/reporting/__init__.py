"""Curves, drawings, replays and pages, made from results."""
