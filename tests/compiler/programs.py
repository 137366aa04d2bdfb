"""Small programs that yield numbers. Compiled, each must yield what it yields in Python."""

import bisect
import copy
import heapq
import itertools
import math
import random
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum
from types import SimpleNamespace

import numpy as np

PROGRAMS = []


def program(function):
    PROGRAMS.append(function)
    return function


@program
def arithmetic(rng):
    for _ in range(9):
        a, b = int(rng.integers(-9, 9)), int(rng.choice([-3, -1, 2, 5]))
        x, y = rng.uniform(-9, 9), rng.uniform(0.1, 3)
        yield from [a // b, a % b, a / b, a**2, b**a, a << 3, a >> 1, a & b, a | b, a ^ b, ~a, -a, abs(a)]
        yield from [x // y, x % y, x % -y, a % y, a // 0.5, 1 // 0.1, y**x, round(x), round(a / 2), round(x, 2), int(x)]
        yield from [round(a / 8 + 0.05, 1), math.floor(x), math.hypot(x, y), math.atan2(x, a), math.log(y, 2)]
        yield from [a < x <= y, not a, a and x, a or x, (x > 0) + (y > 1), (x > 0) - (y > 1), max(a, x), min(a, b, x)]
        z = complex(x, y) * 2j / complex(b, a) - 1
        yield from [z.real, z.imag, abs(z)]


@program
def a_whole_number_stays_whole(rng):
    speed = 0
    for _ in range(4):
        yield math.atan2(-speed, -1)  # A float's zero has a sign, and an int's has none.
        yield isinstance(speed, int)
        speed *= 1.0 if rng.random() < 0.3 else 1
    large = 2**53
    if rng.random() > 2:
        large = 0.5
    yield (large + 1) - 2**53
    x = np.clip(rng.normal(), -1, 1)
    yield (x > -2) + (x < 2)  # numpy's bools add up to True.
    yield x / 0 > 0


@program
def control_flow(rng):
    total = 0

    def add(amount, times=2):
        nonlocal total
        total += amount * times

    for outer in range(10, 0, -3):
        inner = 0
        while inner < outer:
            inner += 1
            if rng.random() < 0.2:
                continue
            if rng.random() < 0.1:
                break
            add(inner) if inner % 2 else add(times=0.5, amount=outer)
        else:
            add(100)
        if outer < 10:
            yield previous  # noqa: F821
        previous = total  # noqa: F841
        match inner % 4:
            case 0 | 1:
                yield -1
            case other if other > 2:
                yield other
    yield outer
    best = None
    for x in [rng.random() for _ in range(5)]:
        if best is None or (gap := x - best[0]) > 0:
            best = (x, outer)
    yield best[0] + gap
    yield next((n for n in range(20) if rng.random() < 0.2), -1)


@program
def lists(rng):
    grid = [[0] * 4 for _ in range(3)]
    shared = [[0] * 2] * 2
    shared[0][1] = 7
    grid[rng.integers(3)][-1] = 0.5
    yield from [shared[1][1], *(sum(row) for row in grid)]
    items = [int(rng.integers(6)) for _ in range(12)]
    for item in items:
        if item == 2:
            items.remove(item)
    items.insert(-2, 9)
    items += [items.pop(0), items.pop()]
    del items[1]
    items[2:4] = [8]
    first, *middle, last = items
    yield from items[::-2] + middle[1:-1] + [first, last, items.count(3), items.index(8), 4 in items]
    pairs = sorted(enumerate(items), key=lambda pair: pair[1], reverse=True)
    yield from (a * b for (a, _), b in zip(pairs, reversed(items), strict=True))
    yield from [*min(pairs, key=lambda pair: abs(pair[1] - 3)), *max(pairs), tuple(items[:2]) == (items[0], items[1])]
    recent = deque(maxlen=3)
    heap = []
    for item in items:
        recent.append(item)
        heapq.heappush(heap, (item % 3, item))
    recent.appendleft(1)
    yield from [*recent, *heapq.heappop(heap), *heapq.heappop(heap), bisect.bisect([1, 3, 5], first)]
    yield sum(a * b for a, b in itertools.combinations(items, 2)) + sum(
        a - b for a, b in itertools.product(items, (1, 2))
    )


MAZE = ["#.#", ".S."]
MOVES = {"up": (0, -1), "down": (0, 1), "left": (-1, 0)}
PRICES = {(0, 1): 2.5, (1, 1): 4}
BOARD = {(x, y) for x in range(6) for y in range(6)}
CORNERS = {(0, 0), (4, 0), (0, 4), (4, 4)}


@program
def dicts_sets_and_strings(rng):
    ball = {"x": 0, "alive": True, "name": "up"}
    other = dict(ball)
    ball["x"] += rng.random()
    other["extra"] = 3
    yield from [ball["x"], other["x"], len(other), ball.get("y", 5), MOVES[ball["name"]][1], "x" in ball]
    name = rng.choice(list(MOVES))
    yield from [*MOVES[name], name == "up", name < "left", PRICES.get((int(rng.integers(2)), 1.0), 0)]
    yield from (x * y for y, row in enumerate(MAZE) for x, cell in enumerate(row) if cell in "#S")
    counts = defaultdict(int)
    seen = set()
    for _ in range(60):
        cell = (int(rng.integers(-3, 5)), rng.integers(5))
        counts[cell] += 1
        seen.add(cell)
        if rng.random() < 0.4:
            cell = (int(rng.integers(-3, 5)), 0)
            seen.discard(cell)
            counts.pop(cell, None)
    for x, y in seen:
        yield 10 * x + y
    for (x, _), count in counts.items():
        yield x * count
    yield from [len(seen & CORNERS), *(x - y for x, y in CORNERS), name.endswith("wn"), "ef" in name]
    free = BOARD - seen
    for x, y in free:
        yield 10 * x + y


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Heading(IntEnum):
    LEFT = 0
    RIGHT = 1


Point = namedtuple("Point", "x y")


@dataclass
class Body:
    x: float
    y: float = 0
    trail: list = field(default_factory=list)

    def __add__(self, other):
        return Body(self.x + other.x, self.y + other.y)

    @property
    def size(self):
        return math.hypot(self.x, self.y)


class Animal:
    speed = 1

    def __init__(self, place):
        self.__place = place

    def move(self):
        self.__place += self.speed
        return self.__place


class Hare(Animal):
    def move(self):
        self.speed += 0.5
        return super().move()


WALLS = [Body(1, 2), Body(3.5, 4)]


@program
def classes(rng):
    bodies = [Body(rng.random()) + wall for wall in WALLS]
    bodies[0].trail.append(Point(1, y=2))
    bodies.remove(min(bodies, key=lambda body: -body.size))
    yield from [bodies[0].size, bodies[0].trail[0].y, bodies[0] == WALLS[0], Body(1, 2) in WALLS]
    animals = [Hare(0) if rng.random() < 0.5 else Animal(0) for _ in range(4)]
    for animal in animals * 2:
        yield animal.move() + isinstance(animal, Hare)
    colour = Colour.RED if rng.random() < 0.5 else Colour.BLUE
    heading = Heading(int(rng.integers(2)))
    state = SimpleNamespace(score=0)
    state.score += {Colour.RED: 1, Colour.BLUE: 2}[colour]
    yield from [state.score, colour is Colour.RED, colour.value == "red", [5, 6][heading], heading + 1]


ANGLES = np.linspace(-1, 1, 3)


@program
def arrays(rng):
    position = rng.uniform(-1, 1, (4, 2))
    velocity = np.zeros_like(position)
    velocity += 0.1 * (position.mean(axis=0) - position)
    row = position[1]
    row *= 2
    distances = np.linalg.norm(position[:, None] - position[None], axis=-1)
    position[position[:, 0] > 0] -= [1, 0.5]
    position[1:] = position[:-1]
    yield from np.concatenate([position.ravel(), distances[np.argsort(distances[0])[1]], np.cos(ANGLES), [1]])
    yield from np.where(velocity[:, 0] > 0, 1, -0.5) @ np.clip(position, -0.5, 0.5)
    whole = np.array([1, 2])
    whole[0] = 2.9
    single = np.array([rng.random(), 1], dtype=np.float32) * 0.1
    yield from [*whole, *single, np.argmin(distances[2, :2]), (distances < 1).sum(), np.sign(row[0]), row.tolist()[1]]


@program
def random_numbers(rng):
    items = [1, 2, 3, 4, 5]
    rng.shuffle(items)
    yield from [*items, rng.normal(1, 2), rng.integers(10**12), rng.integers(1, 3, endpoint=True), rng.choice(7)]
    yield from [rng.choice([1, 2.5]), rng.choice(3, p=[0.2, 0.5, 0.3]), *rng.choice([(0, 1), (1, 0)]), rng.poisson(3)]
    yield from [
        *rng.choice(9, 4, replace=False),
        *rng.permutation(3),
        *rng.uniform([0, 5], [1, 6]),
        rng.binomial(9, 0.3),
    ]
    yield from [rng.exponential(2), *rng.integers(0, 5, size=3), np.random.default_rng(5).random(), rng.random()]


@program
def global_random_numbers(rng):
    items = [1, 2, 3, 4, 5]
    random.shuffle(items)
    yield from [*items, random.uniform(1, 2), random.randint(1, 6), random.choice("ab") == "a", random.gauss(0, 1)]
    yield from [random.gauss(0, 1), *random.sample(range(50), 3), *random.sample(items, 2), *random.choices(items, k=2)]
    yield from [np.random.rand(), np.random.randint(1, 7), *np.random.randn(3), np.random.choice(items)]
    yield sum(random.random() for _ in range(700))


@dataclass(frozen=True, order=True)
class Cell:
    x: int
    y: int


def with_bonus(x, y, **options):
    return x + y + options.get("bonus", 0)


@program
def helpers(rng):
    cells = Counter(Cell(int(rng.integers(2)), int(rng.integers(2))) for _ in range(6))
    yield from [cells[Cell(0, 0)], replace(max(cells), x=4).x, cells.most_common(1)[0][1], Point(1, 2)._replace(y=5).y]
    grid = [[1, 2], [3, rng.random()]]
    twin = copy.deepcopy(grid)
    twin[0][0] = 9
    first, second = zip(*grid)  # noqa: B905
    yield from [
        first[0],
        second[1],
        twin[0][0],
        math.hypot(*grid[1]),
        sum(map(sum, grid)),
        with_bonus(*grid[1], bonus=2),
    ]
