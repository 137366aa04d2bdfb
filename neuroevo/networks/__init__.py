"""The array form of a network, and its forward pass."""
