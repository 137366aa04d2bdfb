"""The global random generators, `random` and `numpy.random`. They belong to the script, which may seed and use them."""

import random
from typing import Any

import numpy as np

from neuroevo.algorithms.neat_python.breeder import random_state, restored_random_state

SEED_BITS = 63


def seed_run(seed: Any) -> int:
    """Seeds the global generators, if there is a seed. Returns the run's seed, which else is drawn from `random`."""
    if seed is not None:
        random.seed(seed)
    run_seed = abs(seed) % 2**SEED_BITS if isinstance(seed, int) else random.getrandbits(SEED_BITS - 1)
    if seed is not None and not _has_script_seeded_numpy():
        np.random.set_state(dict(np.random.MT19937(run_seed).state))
    return run_seed


def _has_script_seeded_numpy() -> bool:
    """`numpy.random.seed` removes the seed sequence that the global generator starts with. `set_state` does not."""
    generator = np.random.mtrand.get_bit_generator()
    return generator.seed_seq is None or not isinstance(generator, np.random.MT19937)


def generators_state() -> dict[str, Any]:
    return {"random": random_state(random.getstate()), "numpy": np.random.get_state(legacy=False)}


def restore_generators(state: dict[str, Any]) -> None:
    random.setstate(restored_random_state(state["random"]))
    np.random.set_state(state["numpy"])
