"""Your own loop: birds that all fly in one world, with one `activate` call a frame."""

import numpy as np

import neuroevo

FRAMES = 400


def fly(networks, rng):
    """How many frames each bird survives. Every 40th frame, it must be within a gap that then moves."""
    height, speed, frames = np.zeros((3, len(networks)))
    alive, gap = np.ones(len(networks), bool), 0.0
    for frame in range(1, FRAMES + 1):
        sights = np.stack([gap - height, 10 * speed], axis=1)
        flaps = networks.activate(sights[:, None])[:, 0, 0] > 0
        speed = np.where(flaps, 0.04, speed - 0.005)
        height += speed
        if frame % 40 == 0:
            alive, gap = alive & (abs(height - gap) < 0.2), rng.uniform(-0.5, 0.5)
        frames += alive
    return frames


search, rng = neuroevo.Search(inputs=2, outputs=1, algorithm="neat", population=100, seed=1), np.random.default_rng(1)
for _ in range(15):
    search.tell(fly(search.ask(), rng))
search.save("birds.npz")  # neuroevo.Search.load("birds.npz") goes on exactly.
print(f"The best bird flew {search.best_fitness:.0f} frames of {FRAMES}.")
