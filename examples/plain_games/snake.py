"""Methods and state on the scenario, a list of lists, and `while`: snake on a grid."""

import neuroevo


class Snake(neuroevo.PythonScenario):
    SIZE = 10
    DIRECTIONS = [(0, -1), (1, 0), (0, 1), (-1, 0)]

    observations = ["danger left", "danger ahead", "danger right", "food ahead", "food to the right"]
    actions = ["left", "straight", "right"]
    metrics = ["eaten", "moves"]

    def place_food(self, rng):
        free = [(x, y) for y in range(self.SIZE) for x in range(self.SIZE) if not self.grid[y][x]]
        self.food = free[rng.integers(len(free))]

    def next_cell(self, turn):
        dx, dy = self.DIRECTIONS[(self.direction + turn) % 4]
        x, y = self.body[0]
        return x + dx, y + dy

    def is_deadly(self, cell):
        x, y = cell
        return not (0 <= x < self.SIZE and 0 <= y < self.SIZE) or self.grid[y][x] == 1

    def look(self):
        dx, dy = self.DIRECTIONS[self.direction]
        food_x, food_y = self.food[0] - self.body[0][0], self.food[1] - self.body[0][1]
        seen = [1 if self.is_deadly(self.next_cell(turn)) else 0 for turn in (-1, 0, 1)]
        seen.append((food_x * dx + food_y * dy) / self.SIZE)
        seen.append((food_y * dx - food_x * dy) / self.SIZE)
        return seen

    def play(self, act, rng):
        self.grid = [[0] * self.SIZE for _ in range(self.SIZE)]
        self.body = [(5, 5)]
        self.grid[5][5] = 1
        self.direction = rng.integers(4)
        self.place_food(rng)
        eaten = moves = hunger = 0
        while hunger < 60 and eaten < 50:
            wishes = act(self.look())
            turn = wishes.index(max(wishes)) - 1
            head = self.next_cell(turn)
            if self.is_deadly(head):
                break
            self.direction = (self.direction + turn) % 4
            self.body.insert(0, head)
            self.grid[head[1]][head[0]] = 1
            moves += 1
            hunger += 1
            if head == self.food:
                eaten += 1
                hunger = 0
                self.place_food(rng)
            else:
                x, y = self.body.pop()
                self.grid[y][x] = 0
        return {"eaten": eaten, "moves": moves}

    def fitness(self, metrics):
        return metrics["eaten"] + metrics["moves"] / 1000
