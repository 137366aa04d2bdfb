import re

import pytest

import neuroevo

GRID = {"use": "map-elites", "behaviour": ["x", "y"], "cells": 16}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": {"use": "novelty", "behaviour": ["x", "z"]}}, "'z' is not a metric"),
        ({"algorithm": {"use": "nsga2", "objectives": ["fitness", "-link"]}}, "Did you mean 'links'?"),
        ({"algorithm": GRID | {"behaviour": {"x": [5, 5]}}}, "the range of 'x' is empty"),
        ({"algorithm": GRID | {"cells": 100_000}}, "too large for memory"),
        ({"scenarios.maze.opponent": "self"}, "maze has only one side"),
        ({"scenarios.maze.stages": [{"until": {"hit": 1}}, {}]}, "not 'hit'"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(neuroevo.InputError, match=re.escape(message)):
        neuroevo.run({"scenarios": ["maze"]}, settings=settings)
