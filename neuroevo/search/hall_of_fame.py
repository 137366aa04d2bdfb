"""The controllers that validated best."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from neuroevo.search.describing import Describer, Description
from neuroevo.search.scores import Score, TaskScores
from neuroevo.storage.saved_controller import SavedController

NO_KEY = 0
"""The key of a controller that is not one of a generation's genomes, such as a distribution's mean."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A controller with its score on the validation episodes."""

    score: Score
    key: int
    description: Description
    remark: str = ""

    @property
    def saved(self) -> SavedController:
        return self.description.saved

    def content(self) -> str:
        return self.saved.content()

    def stored(self) -> dict[str, Any]:
        return {"score": asdict(self.score), "key": self.key, "controller": self.description.stored()}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "Entry":
        return cls(Score(**stored["score"]), stored["key"], Description.restored(stored["controller"]))


class Merit(NamedTuple):
    """What entries are ranked by, in the order of importance."""

    is_valid: bool
    is_on_target: bool
    fitness: float


class HallOfFame:
    """Entries in order of merit. The first is the champion, and of equals the earlier wins."""

    def __init__(self, describer: Describer, size: int) -> None:
        self.describer = describer
        self.size = size
        self.entries: list[Entry] = []

    @property
    def champion(self) -> Entry:
        return self.entries[0]

    @property
    def on_target(self) -> bool:
        return bool(self.entries) and self.merit(self.champion.score).is_on_target

    def merit(self, score: Score) -> Merit:
        reached = self.describer.objective.on_target(score.overall, score.fitness, score.headline)
        return Merit(score.valid, score.valid and bool(reached), score.overall)

    def offer(
        self, scores: TaskScores, indices: Sequence[int], keys: Sequence[int], generation: int, remark: str = ""
    ) -> None:
        """Enters those of the scored controllers at `indices` that are good enough. A genome is entered only once."""
        merits = [self.merit(entry.score) for entry in self.entries]
        for index, key in zip(indices, keys, strict=True):
            score = scores.of(index)
            merit = self.merit(score)
            rank = sum(other >= merit for other in merits)
            if rank >= self.size:
                continue
            earlier = self._rank_of(key)
            if earlier is not None:
                if earlier < rank:
                    continue
                del self.entries[earlier]
                del merits[earlier]

            origin = {"generation": generation, "genome": key, "validation": score.overall}
            built_as = scores.built_as[index] if scores.built_as else None
            description = self.describer.describe(scores.controllers.take([index]), scores.wirings, origin, built_as)
            self.entries.insert(rank, Entry(score, key, description, remark))
            merits.insert(rank, merit)
            del self.entries[self.size :]
            del merits[self.size :]

    def _rank_of(self, key: int) -> int | None:
        if key == NO_KEY:
            return None
        return next((rank for rank, entry in enumerate(self.entries) if entry.key == key), None)
