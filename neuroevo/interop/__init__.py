"""neat-python's files and its `Population`."""
