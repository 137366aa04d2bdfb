"""Compiles a plain Python game to machine code. docs/architecture.md describes how."""
