"""Proximal policy optimisation, the rival that learns from rewards by gradient."""
