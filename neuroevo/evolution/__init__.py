"""NEAT as ask and tell. The only importer of neat-python."""
