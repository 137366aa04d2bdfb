"""What a search may spend, and in which unit."""

from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

from pydantic import Field, model_serializer, model_validator

from neuroevo.settings.model import Settings

Unit = Literal["episodes", "steps", "seconds"]
UNITS: tuple[Unit, ...] = get_args(Unit)


@dataclass(frozen=True)
class Cost:
    """What some work took, in each unit."""

    episodes: int = 0
    steps: int = 0
    seconds: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.episodes + other.episodes, self.steps + other.steps, self.seconds + other.seconds)

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(self.episodes - other.episodes, self.steps - other.steps, self.seconds - other.seconds)

    def in_unit(self, unit: Unit) -> float:
        return float(getattr(self, unit))


class Budget(Settings):
    """An `amount` of one `unit`. A config gives it as `{steps: N}` or `{seconds: S}`, or as a number of episodes."""

    episodes: int | None = Field(None, ge=1, le=10**15)
    steps: int | None = Field(None, ge=1, le=10**18)
    seconds: float | None = Field(None, gt=0, le=10**9)

    @model_validator(mode="before")
    @classmethod
    def _a_number_counts_episodes(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Budget) else {"episodes": given}

    @model_validator(mode="after")
    def _has_one_unit(self) -> Self:
        if sum(getattr(self, unit) is not None for unit in UNITS) != 1:
            raise ValueError(
                "give one of `episodes`, `steps` and `seconds`. To cap the time as well, add `time_limit` at the top"
            )
        return self

    @model_serializer
    def _as_stored(self) -> int | dict[str, int | float]:
        """Episodes are stored as a plain number, which the digests of finished trials depend on."""
        return self.episodes or {self.unit: self.amount}

    @property
    def unit(self) -> Unit:
        return next(unit for unit in UNITS if getattr(self, unit) is not None)

    @property
    def amount(self) -> float:
        amount: float = getattr(self, self.unit)
        return amount

    @property
    def is_repeatable(self) -> bool:
        """Whether the same config always gets equally far on it."""
        return self.seconds is None

    def share(self, cost: Cost) -> float:
        """How much of the budget a cost is. It is above 1 for one that exceeds it."""
        return cost.in_unit(self.unit) / self.amount

    def words_for(self, amount: float) -> str:
        """An amount of the budget's unit as text, such as `3,000,000 steps`."""
        return f"{round(amount, 3):,.15g} {self.unit}"

    def __str__(self) -> str:
        return self.words_for(self.amount)
