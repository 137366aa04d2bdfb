"""Controllers as source code. Each language is written from the description in `networks.steps`."""
