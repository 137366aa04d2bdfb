"""Many runs and rivals at once: comparisons and sweeps."""
