"""neat-cma's rules set in gradually, so that a small change of budget or luck changes a search only a little."""

import numpy as np


def ramp(value: float, span: tuple[float, float]) -> float:
    """0 below the span, 1 above it, and rising evenly between."""
    return float(np.interp(value, span, (0, 1)))
