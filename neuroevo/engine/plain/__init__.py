"""Plays plain Python scenarios in the machine code that `compile: true` makes of them."""
