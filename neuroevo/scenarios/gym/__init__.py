"""Gymnasium environments as scenarios."""
