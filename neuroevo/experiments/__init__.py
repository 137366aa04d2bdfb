"""The config, the generation loop, comparisons and sweeps."""
