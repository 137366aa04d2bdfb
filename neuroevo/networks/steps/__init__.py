"""A network's step, described in no particular language. Every export is written from this description."""
