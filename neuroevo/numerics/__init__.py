"""Vectorised maths and random streams, for all kernels."""
