import operator
import random

from neuroevo.compiler.library.sets import set_of

OPERATIONS = [operator.or_, operator.and_, operator.sub, operator.ior, operator.isub, lambda first, _: first.copy()]


def test_sets_keep_pythons_order_through_any_operations():
    """The library is plain Python, so this needs no compiling."""
    rng = random.Random(0)

    def pair():
        cells = [(rng.randrange(9), rng.randrange(9)) for _ in range(rng.choice([0, 3, 12, 70]))]
        return set(cells), set_of(cells)

    for _ in range(100):
        real, ours = pair()
        for _ in range(6):
            operation = rng.choice(OPERATIONS)
            other_real, other_ours = pair()
            real, ours = operation(real, other_real), operation(ours, other_ours)
            for cell in list(real)[::3]:
                for one in (real, ours):
                    one.remove(cell)
                    one.add((cell[1] + 0.5, cell[0]))
            assert list(ours) == list(real)
