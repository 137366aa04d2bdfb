"""Which seed each episode gets."""

import hashlib
from enum import IntEnum

import numpy as np

from neuroevo.numerics.arrays import Floats

# The constants of SplitMix64 (Steele, Lea and Flood 2014, with Stafford's "Mix13" finaliser).
GOLDEN_GAMMA = 0x9E3779B97F4A7C15
MIX_ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))
LAST_SHIFT = 31

_SEED_BITS = 51


class Split(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2


def derive_seed(*parts: int | str) -> int:
    """Returns a 64-bit seed that depends on the parts alone."""
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def episode_seeds(split: Split, scenario: str, count: int, seed: int = 0, generation: int = 0) -> Floats:
    """Returns the seeds of a split's first `count` episodes, as whole numbers that a double holds exactly.

    The top bits hold the split, so no episode is in two. Test episodes ignore the run's seed, and only
    training episodes depend on the generation.
    """
    parts = {Split.TRAIN: (seed, generation), Split.VALIDATION: (seed,), Split.TEST: ()}[split]
    bits = np.arange(count, dtype=np.uint64) * GOLDEN_GAMMA + derive_seed(split.name, scenario, *parts)
    for shift, multiplier in MIX_ROUNDS:
        bits = (bits ^ (bits >> shift)) * multiplier
    bits ^= bits >> LAST_SHIFT
    seeds = (bits >> (64 - _SEED_BITS)) + (split.value << _SEED_BITS)
    return seeds.astype(np.float64)
