"""NEAT bred on neat-python's own objects, and conversions to and from them."""
