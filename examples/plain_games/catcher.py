"""Dicts, and numpy on single numbers: a basket that catches apples and avoids bombs."""

import numpy as np

import neuroevo

POINTS = {"apple": 1, "bomb": -2}


class Catcher(neuroevo.PythonScenario):
    observations = ["offset", "height", "is apple", "basket"]
    actions = ["move"]
    metrics = ["score", "caught"]
    scripted = {"chase": lambda observation: [np.sign(observation[0]) * (1 if observation[2] else -1)]}

    def play(self, act, rng):
        basket = 0
        things = []
        result = {"score": 0, "caught": 0}
        for step in range(200):
            if step % 10 == 0:
                kind = rng.choice(["apple", "bomb"], p=[0.7, 0.3])
                things.append({"x": rng.uniform(-1, 1), "y": 1, "kind": kind})
            lowest = min(things, key=lambda thing: thing["y"])
            (move,) = act([lowest["x"] - basket, lowest["y"], lowest["kind"] == "apple", basket])
            basket = np.clip(basket + 0.15 * move, -1, 1)
            for thing in things:
                thing["y"] -= 0.04
                if thing["y"] <= 0 and abs(thing["x"] - basket) < 0.15:
                    result["score"] += POINTS[thing["kind"]]
                    result["caught"] += 1
            things = [thing for thing in things if thing["y"] > 0]
        return result
