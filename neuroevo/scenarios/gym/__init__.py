"""Gymnasium's and PettingZoo's environments as scenarios."""
