"""The kinds of network. Each is a file with its genes, its state and its step, and a line in the registry."""
