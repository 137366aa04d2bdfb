"""Cart-pole in JAX with gymnax, on one core. It runs in an environment of its own, which `make bench` sets up.

It reads the networks from a .npz file, and prints the nanoseconds per step of the quickest of its variants.
"""

import os
import sys
import time
from functools import partial

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import gymnax  # noqa: E402
import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402

ENV, PARAMS = gymnax.make("CartPole-v1")
STEPS = 500
FEWEST_REPEATS = 4
LEAST_SECONDS = 0.5


def episode(layers, key, unroll, by_sums):
    def step(carry, _):
        values, state, alive, total = carry
        for weights, biases in layers:
            values = jnp.tanh(((values[:, None] * weights).sum(axis=0) if by_sums else values @ weights) + biases)
        # `step` would also reset, which costs more than the physics does.
        seen, state, _, done, _ = ENV.step_env(key, state, (values[0] > 0).astype(jnp.int32), PARAMS)
        return (seen, state, alive & ~done, total + alive), None

    return jax.lax.scan(step, (*ENV.reset_env(key, PARAMS), True, 0), None, STEPS, unroll=unroll)[0][3]


def nanoseconds(layers, episodes, unroll, by_sums):
    one_network = jax.vmap(partial(episode, unroll=unroll, by_sums=by_sums), (None, 0))
    play = jax.jit(jax.vmap(one_network, (0, None)))
    keys = jax.random.split(jax.random.key(0), episodes)
    steps = play(layers, keys)
    assert steps.mean() > 0.99 * STEPS
    times = []
    while len(times) < FEWEST_REPEATS or sum(times) < LEAST_SECONDS:
        start = time.process_time()
        play(layers, keys).block_until_ready()
        times.append(time.process_time() - start)
    return 1e9 * min(times) / (steps.size * STEPS)


if __name__ == "__main__":
    arrays = [jnp.asarray(array, jnp.float32) for array in np.load(sys.argv[1]).values()]
    layers, episodes = list(zip(arrays[::2], arrays[1::2], strict=True)), int(sys.argv[2])
    variants = [(1, False), (4, False)] + [(1, True), (4, True)] * (len(layers) < 3 or episodes == 1)
    print(min(nanoseconds(layers, episodes, *variant) for variant in variants))
