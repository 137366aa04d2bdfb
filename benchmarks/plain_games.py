"""The games in plain Python, one episode at a time, as a neat-python user would write them.

They are the benchmarks' baseline, and the reference that the tests hold the kernels to. Each takes a
function from observations to actions and an episode's seed. Pong, cart-pole and herding play the very
episodes that the kernels do. Patrol draws from `random`, which is faster here, and agrees on average.
"""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any

from neuroevo.numerics.seeds import GOLDEN_GAMMA, LAST_SHIFT, MIX_ROUNDS
from neuroevo.scenarios.herding.course import shipped_course

Act = Callable[[Sequence[float]], Sequence[float]]
Metrics = dict[str, float]


def uniform(seed: float, moment: int, draw: int) -> float:
    bits = (int(seed) + (moment * 2**20 + draw) * GOLDEN_GAMMA) % 2**64
    for shift, multiplier in MIX_ROUNDS:
        bits = (bits ^ bits >> shift) * multiplier % 2**64
    return ((bits ^ bits >> LAST_SHIFT) >> 11) / 2**53


def clip(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def pong(act: Act, seed: float) -> Metrics:
    def serve() -> tuple[float, float, float, float]:
        angle = math.radians(60 + 60 * uniform(seed, won, 0))
        return 400.0, 400.0, 5 * math.cos(angle), 5 * math.sin(angle)

    won = returns = steps = 0
    paddle = opponent = 400.0
    x, y, vx, vy = serve()
    while steps < 3600 and y <= 790:
        steps += 1
        (action,) = act(((x - 400) / 400, (y - 400) / 400, vx / 20, vy / 5, (paddle - 400) / 400, (x - paddle) / 100))
        choice = (action + 1) / 2
        velocity = -11 if choice < 0.3 else 0 if choice < 0.6 else 11
        opponent_velocity = clip(x - opponent, -12, 12)
        paddle, opponent = clip(paddle + velocity, 50, 750), clip(opponent + opponent_velocity, 50, 750)
        previous_y, x, y = y, x + vx, y + vy
        if x < 10 or x > 790:
            x, vx = clip(x, 10, 790), -vx
        if previous_y < 760 <= y and abs(x - paddle) < 50:
            y, vy, vx, returns = 760, -vy, vx + (3 * (x - paddle) / 50 + 0.5 * velocity), returns + 1
        elif previous_y > 40 >= y and abs(x - opponent) < 50:
            y, vy, vx = 40, -vy, vx + (3 * (x - opponent) / 50 + 0.25 * opponent_velocity)
        elif y < 10:
            won += 1
            x, y, vx, vy = serve()
    return {"won": won, "returns": returns, "lost": y > 790, "steps": steps}


def cartpole(act: Act, seed: float) -> Metrics:
    x, velocity, angle, spin = (0.1 * uniform(seed, 0, draw) - 0.05 for draw in range(4))
    steps, failing_angle = 0, math.radians(12)
    while steps < 500 and abs(x) <= 2.4 and abs(angle) <= failing_angle:
        steps += 1
        force = 10 if act((x, velocity, angle, spin))[0] > 0 else -10
        sine, cosine = math.sin(angle), math.cos(angle)
        drive = (force + 0.05 * spin * spin * sine) / 1.1
        spin_change = (9.8 * sine - cosine * drive) / (0.5 * (4 / 3 - 0.1 * cosine * cosine / 1.1))
        x, velocity = x + 0.02 * velocity, velocity + 0.02 * (drive - 0.05 * spin_change * cosine / 1.1)
        angle, spin = angle + 0.02 * spin, spin + 0.02 * spin_change
    return {"steps": steps}


def crosses(start: complex, end: complex, a: complex, b: complex) -> bool:
    """Points are complex numbers, which is the fastest that plain Python does vectors."""
    move, fence, gap = end - start, b - a, a - start
    turn = move.real * fence.imag - move.imag * fence.real
    return (
        turn != 0
        and 0 <= (gap.real * fence.imag - gap.imag * fence.real) / turn <= 1
        and 0 <= (gap.real * move.imag - gap.imag * move.real) / turn <= 1
    )


def _sheep_step(sheep: list[complex], flock: list[list[complex]], dog: complex, fences: list[Any]) -> None:
    at, velocity = sheep
    total = push = flow = 0j
    neighbours = 0
    for other in flock:
        if other is not sheep:
            total += other[0]
            distance = abs(at - other[0])
            if distance < 50:
                flow, neighbours = flow + other[1], neighbours + 1
                if distance < 6:
                    push += at - other[0]
    near = []
    for a, b, along, length in fences:
        local = (at - a) / along
        if abs(local.imag) < 9:
            near.append((a, b))
            if 0 <= local.real <= length:
                push += 2.5j * local.imag * along
    distance = max(abs(at - dog), 1)
    fear = 0.5 + math.atan((140 - distance) / 20) / math.pi
    gather = (total / (len(flock) - 1) - at) / 100 if len(flock) > 1 else 0
    align = (flow / max(neighbours, 1) - velocity) / 8
    escape = (10 / distance) ** 2 * (at - dog) / (abs(at - dog) or 1)
    velocity += (
        0.5 * (1 - 0.7 * fear) * gather + 0.3 * (1 - 0.9 * fear) * push + 0.1 * (1 + 0.4 * fear) * align + 3 * escape
    )
    speed = abs(velocity)
    sheep[1] = velocity = 0j if speed < 0.1 else velocity * min(1, 0.7 / speed)
    if not any(crosses(at, at + 3 * velocity, a, b) for a, b in near):
        sheep[0] = at + velocity


def herding(act: Act, seed: float, course: int = 1, max_steps: int = 3000) -> Metrics:
    layout = shipped_course(course)
    ends = [(complex(*a), complex(*b)) for a, b in layout.segments()]
    fences = [(a, b, (b - a) / abs(b - a), abs(b - a)) for a, b in ends]
    waypoints = [complex(*point) for point in layout.waypoints]
    (left, top), (right, bottom) = layout.start
    flock = [
        [complex(left + (right - left) * uniform(seed, n, 0), top + (bottom - top) * uniform(seed, n, 1)), 0j]
        for n in range(20)
    ]
    (left, top), (right, bottom) = layout.pen
    dog, heading, current, steps = 10 + 10j, 0.0, 0, 0
    while flock and steps < max_steps:
        steps += 1
        centre = sum(at for at, _ in flock) / len(flock)
        visible = [
            n for n in range(current, len(waypoints)) if not any(crosses(centre, waypoints[n], a, b) for a, b in ends)
        ]
        current = max(visible, key=lambda n: abs(waypoints[n] - centre), default=current)
        ahead = (waypoints[current] - centre) / abs(waypoints[current] - centre)
        seen_dog, stray = (dog - centre) / ahead / 100, max((at - centre for at, _ in flock), key=abs) / ahead / 100
        action = act((seen_dog.real, seen_dog.imag, stray.real, stray.imag, abs(waypoints[current] - centre) / 300))
        way = centre + 100 * complex(*action) * ahead - dog
        heading += clip(math.remainder(math.atan2(way.imag, way.real) - heading, math.tau), -math.pi / 6, math.pi / 6)
        dog += min(abs(way), 1.3) * complex(math.cos(heading), math.sin(heading))
        dog = complex(clip(dog.real, 3, 297), clip(dog.imag, 3, 297))
        for sheep in flock:
            _sheep_step(sheep, flock, dog, fences)
        flock = [sheep for sheep in flock if not (left <= sheep[0].real <= right and top <= sheep[0].imag <= bottom)]
    return {"penned": 1 - len(flock) / 20, "steps": steps}


FLAG = 10 + 10j
MOVES = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]


def _blue_direction(act: Act, at: complex, reds: list[complex]) -> complex:
    ahead = (FLAG - at) / abs(FLAG - at)
    seen = [red - at for red in reds if abs(red - at) <= 20]
    pulls = [gap / abs(gap) * (1 - abs(gap) / 40) / ahead for gap in seen]
    nearest, total = max(pulls, key=abs, default=0j), sum(pulls, 0j)
    action = complex(
        *act(
            (
                abs(FLAG - at) / 200,
                (at.real - at.imag) / 141.4,
                nearest.real,
                nearest.imag,
                total.real,
                total.imag,
                len(seen) / 5,
            )
        )
    )
    return action * ahead if abs(action) >= 0.1 else 0j


def patrol(act: Act, seed: float) -> Metrics:
    rng = random.Random(int(seed))
    blues = [complex(180 + cell % 10, 180 + cell // 10) for cell in rng.sample(range(100), 10)]
    reds: list[complex] = []
    while len(reds) < 12:
        cell = complex(rng.randrange(200), rng.randrange(200))
        if min(cell.real, cell.imag) < 160 and cell not in reds:
            reds.append(cell)
    steps, arrived = 0, False
    while blues and steps < 1000 and not arrived:
        steps += 1
        directions, taken = [_blue_direction(act, blue, reds) for blue in blues], {*blues, *reds}
        turns = [(side, index) for side in (blues, reds) for index in range(len(side))]
        rng.shuffle(turns)
        for side, index in turns:
            at = side[index]
            taken.remove(at)
            cells = [
                cell
                for move in MOVES
                if (cell := at + move) not in taken and 0 <= cell.real < 200 and 0 <= cell.imag < 200
            ]
            if side is blues:
                wish = directions[index].conjugate()
                side[index] = (
                    max(cells, key=lambda cell: ((cell - at) * wish).real / (abs(cell - at) or 1)) if wish else at
                )
            elif rng.random() >= 0.5 and (seen := [blue for blue in blues if abs(blue - at) <= 20]):
                side[index] = min(cells, key=lambda cell: (sum(abs(blue - cell) for blue in seen), rng.random()))
            else:
                side[index] = rng.choice(cells)
            taken.add(side[index])
        for red in reds:
            if rng.random() < 0.1 and (reached := [blue for blue in blues if abs(blue - red) <= 10]):
                blues.remove(min(reached, key=lambda blue: abs(blue - red)))
        arrived = any(abs(blue - FLAG) <= 2 for blue in blues)
    return {"casualties": 10 - len(blues) if arrived else 10, "steps": steps}


GAMES: dict[str, Callable[[Act, float], Metrics]] = {
    "pong": pong,
    "cartpole": cartpole,
    "herding": herding,
    "patrol": patrol,
}
