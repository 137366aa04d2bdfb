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


def episode(layers, key, unroll, by_sums, cell):
    """With a `cell`, there is one hidden layer, which is recurrent or gated."""

    def affine(values, weights, biases):
        return ((values[:, None] * weights).sum(axis=0) if by_sums else values @ weights) + biases

    def forward(values, last):
        if not cell:
            for layer in layers:
                values = jnp.tanh(affine(values, *layer))
            return values, last
        if cell == "gated":
            update, reset = jnp.split(jax.nn.sigmoid(affine(jnp.concatenate([values, last]), *layers[0])), 2)
            hidden = last + update * (jnp.tanh(affine(jnp.concatenate([values, reset * last]), *layers[1])) - last)
        else:
            hidden = jnp.tanh(affine(jnp.concatenate([values, last]), *layers[0]))
        return jnp.tanh(affine(hidden, *layers[-1])), hidden

    def step(carry, _):
        values, state, alive, total, hidden = carry
        values, hidden = forward(values, hidden)
        # `step` would also reset, which costs more than the physics does.
        seen, state, _, done, _ = ENV.step_env(key, state, (values[0] > 0).astype(jnp.int32), PARAMS)
        return (seen, state, alive & ~done, total + alive, hidden), None

    hidden = jnp.zeros(len(layers[-1][0])) if cell else None
    return jax.lax.scan(step, (*ENV.reset_env(key, PARAMS), True, 0, hidden), None, STEPS, unroll=unroll)[0][3]


def nanoseconds(layers, episodes, cell, unroll, by_sums):
    one_network = jax.vmap(partial(episode, unroll=unroll, by_sums=by_sums, cell=cell), (None, 0))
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
    cell = sys.argv[3] if len(sys.argv) > 3 else None
    # Sums in place of matrix products can only win where the products are small.
    has_large_matrices = max(weights[0].size for weights, _ in layers) > 1000
    variants = [(1, False), (4, False)] + [(1, True), (4, True)] * (not has_large_matrices or episodes == 1)
    print(min(nanoseconds(layers, episodes, cell, *variant) for variant in variants))
