"""The ways to make a controller other than NEAT."""
