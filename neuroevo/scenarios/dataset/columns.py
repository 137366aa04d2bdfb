"""From a table's columns to a network's inputs, and from its outputs to predictions. Champions store all of it."""

from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field

from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.dataset.reading import as_numbers, as_text, column_named
from neuroevo.settings.model import Settings

MOST_CATEGORIES = 32


class Column(Settings):
    """Numbers are standardised, and a missing one counts as the mean. Words get an input each, or none if unknown."""

    name: str
    mean: float = 0
    deviation: Annotated[float, Field(gt=0)] = 1
    has_gaps: bool = False
    """Whether a further input says that the number is missing."""
    categories: list[str] | None = None

    @classmethod
    def fitted(cls, text: pd.Series, numbers: pd.Series | None) -> Self:
        """To the training rows."""
        if numbers is None:
            counts = text[text != ""].str.casefold().value_counts().sort_index()
            # A word that occurs once, as in a column of names, can only be memorised.
            common = counts[counts > 1].sort_values(ascending=False, kind="stable").head(MOST_CATEGORIES)
            return cls(name=str(text.name), categories=sorted(common.index))
        known = numbers.dropna().to_numpy()
        if not len(known):
            return cls(name=str(text.name), categories=[])
        deviation = known.std() if np.ptp(known) else 1
        return cls(name=str(text.name), mean=known.mean(), deviation=deviation, has_gaps=len(known) < len(numbers))

    @property
    def inputs(self) -> list[str]:
        if self.categories is not None:
            return [f"{self.name}={category}" for category in self.categories]
        return [self.name, *[f"{self.name} is missing"] * self.has_gaps]

    def encoded(self, text: pd.Series, path: Path, numbers: pd.Series | None = None) -> Floats:
        """[row, input]"""
        if self.categories is not None:
            codes = pd.Index(self.categories).get_indexer(pd.Index(text.str.casefold()))
            return np.array(codes[:, None] == np.arange(len(self.categories)), float)
        values = np.asarray(as_numbers(text, path, required=True) if numbers is None else numbers, float)
        standardised = np.nan_to_num((values - self.mean) / self.deviation)
        return np.stack([standardised, *[np.isnan(values)] * self.has_gaps], axis=1)


class Columns(Settings):
    features: list[Column]
    target: Column
    """Its categories are the classes, as they were first written."""

    @property
    def outputs(self) -> list[str]:
        """Of two classes, one output gives the odds of the second."""
        names = self.target.inputs
        return names[1:] if len(self.target.categories or ()) == 2 else names

    def encoded(self, table: pd.DataFrame, path: Path) -> Floats:
        used = [one for one in self.features if one.inputs]
        return np.hstack([one.encoded(as_text(table[column_named(table, one.name, path)]), path) for one in used])

    def logits(self, outputs: Floats) -> Floats:
        """[..., class]"""
        return np.concatenate([np.zeros_like(outputs), outputs], axis=-1) if outputs.shape[-1] == 1 else outputs

    def predictions(self, outputs: Floats) -> list[str] | list[float]:
        if self.target.categories is None:
            return list((self.target.mean + self.target.deviation * outputs[:, 0]).tolist())
        return [self.target.categories[index] for index in self.logits(outputs).argmax(axis=1)]
