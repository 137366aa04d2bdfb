"""numpy arrays and several agents: three foragers who share a field of food."""

import numpy as np

import neuroevo


class Foragers(neuroevo.PythonScenario):
    agents = 3
    observations = ["food x", "food y", "velocity x", "velocity y"]
    actions = ["push x", "push y"]
    metrics = ["eaten"]

    def play(self, act, rng):
        positions = rng.uniform(-1, 1, size=(self.agents, 2))
        velocities = np.zeros((self.agents, 2))
        food = rng.uniform(-1, 1, size=(6, 2))
        eaten = 0
        for _ in range(40):
            for agent in range(self.agents):
                distances = np.linalg.norm(food - positions[agent], axis=1)
                nearest = np.argmin(distances)
                if distances[nearest] < 0.1:
                    eaten += 1
                    food[nearest] = rng.uniform(-1, 1, size=2)
                push = act(np.concatenate([food[nearest] - positions[agent], velocities[agent]]), agent)
                velocities[agent] = 0.8 * velocities[agent] + 0.03 * np.array(push)
            positions = np.clip(positions + velocities, -1, 1)
        return {"eaten": eaten}
