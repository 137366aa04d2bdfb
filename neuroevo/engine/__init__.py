"""Plays controllers through episodes, on threads, processes or a cluster."""
