"""The ways to search for a controller, a module or folder each."""
