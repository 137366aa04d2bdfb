"""From a column's values to a network's inputs, and from its outputs to predictions. Champions store all of it."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, field_validator, model_validator

from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.scenarios.dataset.cells import CYCLES, DAY, WEEKDAY_OF_1970, WEEKDAYS
from neuroevo.scenarios.dataset.knots import ramps
from neuroevo.scenarios.dataset.standalone import typed_classes
from neuroevo.settings.model import Settings


class Column(Settings):
    """How one column becomes inputs. Its values are numbers, the seconds of dates, or categories."""

    name: str
    mean: float = 0
    deviation: Annotated[float, Field(gt=0)] = 1
    """A number is standardised by these, and a missing one counts as the mean."""
    has_gaps: bool = False
    """Whether a further input says that the number is missing."""
    categories: list[str] | None = None
    """Each gets an input, and "" stands for a missing value. A column with none is unused."""
    knots: list[float] = []
    """The stretch between each two gets a further input."""
    date: str | None = None
    """For dates and times: the order of their parts, or their format."""
    cycles: dict[Literal["day", "month", "year"], Annotated[int, Field(ge=1, le=24)]] = {}
    """The number of harmonics in each cycle. Each gives a sine and a cosine."""
    weekdays: bool = False
    """Whether each day of the week gets an input."""
    decimal: Literal[".", ","] = "."
    unit: str = ""
    missing: list[str] = []
    """The codes for a missing value, beside the usual ones."""

    @field_validator("knots")
    @classmethod
    def _rising(cls, knots: list[float]) -> list[float]:
        if knots != sorted(set(knots)):
            raise ValueError("the knots must rise")
        return knots

    @property
    def inputs(self) -> list[str]:
        name = self.name
        if self.categories is not None:
            return [f"{name}={category}" if category else f"{name} is missing" for category in self.categories]
        names = [name]
        if self.has_gaps:
            names.append(f"{name} is missing")
        names += self.stretches
        for cycle, harmonics in self.cycles.items():
            names += [f"{name} {cycle} {wave} {n}" for n in range(1, harmonics + 1) for wave in ("sin", "cos")]
        if self.weekdays:
            names += [f"{name} {weekday}" for weekday in WEEKDAYS]
        return names

    @property
    def stretches(self) -> list[str]:
        """The names of the inputs between the knots."""
        return [f"{self.name} {low} to {high}" for low, high in pairwise(self._knot_names())]

    def _knot_names(self) -> list[str]:
        """As short as they can be while they differ. Dates count in days from 1970."""
        unit = DAY if self.date else 1
        for digits in (5, 9):
            names = [f"{knot / unit:.{digits}g}" for knot in self.knots]
            if len(set(names)) == len(names):
                return names
        return list(map(repr, self.knots))

    def encoded(self, values: Any) -> Floats:
        """Returns [row, input]."""
        if self.categories is not None:
            codes = pd.Index(self.categories, dtype=object).get_indexer(pd.Index(values, dtype=object))
            return np.array(codes[:, None] == np.arange(len(self.categories)), float)
        parts = [np.nan_to_num((values - self.mean) / self.deviation)]
        if self.has_gaps:
            parts.append(np.isnan(values))
        if self.knots:
            parts.append(ramps(values, self.knots))
        for cycle, harmonics in self.cycles.items():
            angles = 2 * np.pi * (values % CYCLES[cycle] / CYCLES[cycle])
            for harmonic in range(1, harmonics + 1):
                parts += [np.nan_to_num(np.sin(harmonic * angles)), np.nan_to_num(np.cos(harmonic * angles))]
        if self.weekdays:
            parts.append(weekdays_of(values)[:, None] == np.arange(len(WEEKDAYS)))
        return np.column_stack(parts)


def weekdays_of(seconds: Floats) -> Floats:
    """Returns 0 for a Monday, and NaN for NaN."""
    return np.asarray((np.floor(seconds / DAY) + WEEKDAY_OF_1970) % len(WEEKDAYS))


class Columns(Settings):
    """A table as a champion knows it."""

    features: list[Column]
    target: Column
    """Its categories are the classes, as they were first written."""
    commonest: int = Field(0, ge=0)
    """The class that wins a tie. So a controller that only gives zeros always guesses the commonest one."""
    version: Literal[1, 2] = 1
    """Of the reading. A champion keeps the one that it was trained with."""
    encoding: str | None = None
    header: bool = True
    file_columns: int = 0
    """How many columns the training file has, if it has no header."""

    @model_validator(mode="after")
    def _has_that_class(self) -> Self:
        if self.commonest >= max(len(self.target.categories or ()), 1):
            raise ValueError("`commonest` must be the index of a class")
        return self

    @property
    def used(self) -> list[Column]:
        return [column for column in self.features if column.inputs]

    @property
    def outputs(self) -> list[str]:
        """Of two classes, one output gives the odds of the second."""
        names = self.target.inputs
        return names[1:] if len(self.target.categories or ()) == 2 else names

    @property
    def classes(self) -> list[Any]:
        """The classes as predictions give them: as integers if all are whole numbers, and otherwise as text."""
        return typed_classes(self.target.categories or [])

    def logits(self, outputs: Floats) -> Floats:
        """Returns [..., class]."""
        return np.concatenate([np.zeros_like(outputs), outputs], axis=-1) if outputs.shape[-1] == 1 else outputs

    def chosen(self, outputs: Floats) -> Ints:
        """Returns the index of each row's likeliest class."""
        logits = self.logits(outputs)
        return np.where(logits[:, self.commonest] == logits.max(axis=1), self.commonest, logits.argmax(axis=1))

    def probabilities(self, outputs: Floats) -> Floats:
        """Returns [row, class]."""
        logits = self.logits(outputs)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def predictions(self, outputs: Floats) -> Any:
        """Returns an array with each row's class, or its number in the target's own units."""
        if self.target.categories is None:
            return self.target.mean + self.target.deviation * outputs[:, 0]
        return np.array(self.classes)[self.chosen(outputs)]
