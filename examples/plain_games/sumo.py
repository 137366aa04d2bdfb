"""A match, with vectors of its own: two wrestlers who push each other out of a ring."""

import math

import neuroevo


class Vector:
    def __init__(self, x=0, y=0):
        self.x = x
        self.y = y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __sub__(self, other):
        return Vector(self.x - other.x, self.y - other.y)

    def __mul__(self, factor):
        return Vector(self.x * factor, self.y * factor)

    def length(self):
        return math.sqrt(self.x**2 + self.y**2)


class Wrestler:
    def __init__(self, brain, position):
        self.brain = brain
        self.position = position
        self.velocity = Vector()

    def move(self, rival):
        gap = rival.position - self.position
        push_x, push_y = self.brain([gap.x, gap.y, self.position.x, self.position.y])
        self.velocity = self.velocity * 0.9 + Vector(push_x, push_y) * 0.004
        if gap.length() < 0.3:
            self.velocity -= gap * 0.05
        self.position += self.velocity


def charge(observation):
    return [0.5 * math.tanh(5 * observation[0]), 0.5 * math.tanh(5 * observation[1])]


class Sumo(neuroevo.PythonScenario):
    sides = 2
    observations = ["rival x", "rival y", "x", "y"]
    actions = ["push x", "push y"]
    metrics = ["lead", "won"]
    scripted = {"charge": charge}

    def play(self, act, rng):
        we = Wrestler(act, Vector(-0.4, rng.uniform(-0.2, 0.2)))
        they = Wrestler(act.opponent, Vector(0.4, rng.uniform(-0.2, 0.2)))
        for _ in range(100):
            we.move(they)
            they.move(we)
            if max(we.position.length(), they.position.length()) > 1:
                break
        return {"lead": they.position.length() - we.position.length(), "won": they.position.length() > 1}
