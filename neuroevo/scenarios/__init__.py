"""The scenario contract, and a folder or module per game."""
