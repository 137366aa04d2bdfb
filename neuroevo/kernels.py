"""Everything that compiled scenarios are written with, ours included. See docs/own-scenarios.md."""

from neuroevo.numerics.arrays import LANES, Floats
from neuroevo.numerics.compiler import kernel
from neuroevo.numerics.maths import (
    any_lane,
    atan2,
    clip,
    closest_approach,
    exp,
    length,
    log,
    sin_cos,
    tanh,
    without_lowest_bit,
    wrap,
)
from neuroevo.numerics.records import Numbers, Record, Rows, lane, skip
from neuroevo.numerics.rows import (
    Mask,
    Row,
    floor,
    lane_bits,
    lane_numbers,
    least,
    lowest_bit,
    maximum,
    minimum,
    multiply_add,
    sqrt,
    where,
)
from neuroevo.numerics.seeds import Split
from neuroevo.numerics.streams import uniform
from neuroevo.scenarios.contract import CompiledScenario, EpisodeCounts, EpisodeState, Frame, OneStepScenario
from neuroevo.settings.model import Probability, Settings, added, file_or_inline

__all__ = [
    "LANES",
    "CompiledScenario",
    "EpisodeCounts",
    "EpisodeState",
    "Floats",
    "Frame",
    "Mask",
    "Numbers",
    "OneStepScenario",
    "Probability",
    "Record",
    "Row",
    "Rows",
    "Settings",
    "Split",
    "added",
    "any_lane",
    "atan2",
    "clip",
    "closest_approach",
    "exp",
    "file_or_inline",
    "floor",
    "kernel",
    "lane",
    "lane_bits",
    "lane_numbers",
    "least",
    "length",
    "log",
    "lowest_bit",
    "maximum",
    "minimum",
    "multiply_add",
    "sin_cos",
    "skip",
    "sqrt",
    "tanh",
    "uniform",
    "where",
    "without_lowest_bit",
    "wrap",
]
