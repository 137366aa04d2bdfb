"""Topologies that grow and shrink, with weights tuned by an evolution strategy."""
