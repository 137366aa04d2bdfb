"""Keeps Python's cycle collector out of the way of imports, the compiler and drawing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def seldom_collected() -> Iterator[None]:
    """For work that makes many lasting objects. At its usual pace, the collector would walk them again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
