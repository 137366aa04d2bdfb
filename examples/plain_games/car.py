"""Functions and tuples: a car that sees the walls of a ring road along five rays."""

import math

import neuroevo

OUTER = [(0, 0), (100, 0), (120, 40), (100, 80), (0, 80), (-20, 40)]
INNER = [(15, 20), (85, 20), (95, 40), (85, 60), (15, 60), (5, 40)]
WALLS = [(ring[i], ring[(i + 1) % len(ring)]) for ring in (OUTER, INNER) for i in range(len(ring))]
RAYS = [-60, -30, 0, 30, 60]
SIGHT = 40


def ray_length(x, y, angle):
    dx, dy = math.cos(angle), math.sin(angle)
    nearest = SIGHT
    for (x1, y1), (x2, y2) in WALLS:
        denominator = dx * (y2 - y1) - dy * (x2 - x1)
        if abs(denominator) < 1e-9:
            continue
        along_ray = ((x1 - x) * (y2 - y1) - (y1 - y) * (x2 - x1)) / denominator
        along_wall = ((x1 - x) * dy - (y1 - y) * dx) / denominator
        if along_ray > 0 and 0 <= along_wall <= 1:
            nearest = min(nearest, along_ray)
    return nearest


class Car(neuroevo.PythonScenario):
    class Params(neuroevo.Settings):
        steps: int = 200

    observations = ["far left", "left", "ahead", "right", "far right", "speed"]
    actions = ["steer", "throttle"]
    metrics = ["distance", "crashed"]

    def play(self, act, rng):
        x, y = 50, rng.uniform(6, 14)
        heading = rng.normal(0, 0.1)
        speed = 0
        distance = 0
        for _ in range(self.params.steps):
            rays = [ray_length(x, y, heading + math.radians(ray)) for ray in RAYS]
            if min(rays) < 2:
                return {"distance": distance, "crashed": True}
            steer, throttle = act([ray / SIGHT for ray in rays] + [speed])
            heading += 0.2 * steer
            speed = max(0.2, min(1.5, speed + 0.1 * throttle))
            x += speed * math.cos(heading)
            y += speed * math.sin(heading)
            distance += speed
        return {"distance": distance, "crashed": False}
