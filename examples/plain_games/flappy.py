"""A class and a dataclass: a bird that flaps through the gaps in pipes."""

from dataclasses import dataclass

import neuroevo

HEIGHT = 100
GAP = 30


class Bird:
    GRAVITY = 0.5

    def __init__(self):
        self.y = HEIGHT // 2
        self.velocity = 0

    def flap(self):
        self.velocity = 3

    def update(self):
        self.velocity -= self.GRAVITY
        self.y += self.velocity


@dataclass
class Pipe:
    x: float
    bottom: float
    passed: bool = False

    @property
    def top(self):
        return self.bottom + GAP

    def hits(self, bird):
        return abs(self.x) < 5 and not self.bottom < bird.y < self.top


class Flappy(neuroevo.PythonScenario):
    observations = ["velocity", "distance", "above the bottom", "below the top"]
    actions = ["flap"]
    metrics = ["frames", "pipes"]

    def play(self, act, rng):
        bird = Bird()
        pipes = [Pipe(60, rng.uniform(15, 55))]
        frames = passed = 0
        while frames < 500 and 0 < bird.y < HEIGHT and not any(pipe.hits(bird) for pipe in pipes):
            if pipes[-1].x < 40:
                pipes.append(Pipe(pipes[-1].x + 60, rng.uniform(15, 55)))
            ahead = next(pipe for pipe in pipes if not pipe.passed)
            if act([bird.velocity / 5, ahead.x / 60, (bird.y - ahead.bottom) / 50, (ahead.top - bird.y) / 50])[0] > 0:
                bird.flap()
            bird.update()
            for pipe in pipes[:]:
                pipe.x -= 2
                if pipe.x < -5 and not pipe.passed:
                    pipe.passed = True
                    passed += 1
                if pipe.x < -20:
                    pipes.remove(pipe)
            frames += 1
        return {"frames": frames, "pipes": passed}
