"""Adapters over the core, for neat-python's files and scripts and for comparators that own their loop."""
