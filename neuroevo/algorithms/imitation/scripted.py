"""A scenario's scripted controller as a rival."""

from neuroevo.algorithms.comparator import Comparator, Task, Taught


class Scripted(Comparator):
    """The teacher itself."""

    Params = Taught

    def train(self, task: Task) -> None:
        assert task.teacher is not None
        task.submit(task.teacher)
