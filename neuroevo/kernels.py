"""What a compiled scenario is written with. See docs/own-scenarios.md."""

from neuroevo.numerics.arrays import LANES
from neuroevo.numerics.compiler import kernel
from neuroevo.numerics.maths import any_lane, atan2, clip, exp, log, sin_cos, tanh
from neuroevo.numerics.records import Numbers, Record, Rows, lane
from neuroevo.numerics.rows import Row, floor, maximum, minimum, sqrt, where
from neuroevo.numerics.streams import uniform
from neuroevo.scenarios.contract import EpisodeState

__all__ = [
    "LANES",
    "EpisodeState",
    "Numbers",
    "Record",
    "Row",
    "Rows",
    "any_lane",
    "atan2",
    "clip",
    "exp",
    "floor",
    "kernel",
    "lane",
    "log",
    "maximum",
    "minimum",
    "sin_cos",
    "sqrt",
    "tanh",
    "uniform",
    "where",
]
