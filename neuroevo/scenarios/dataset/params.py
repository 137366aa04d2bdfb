"""The parameters of the scenario `dataset`."""

import codecs
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from neuroevo.errors import suggest
from neuroevo.settings.model import Settings, added

FILES = ("file", "validation_file", "test_file")
KINDS = ("number", "category", "date", "day-first", "month-first", "year-first", "time", "unused")
_SINCE_VERSION_2 = ("columns", "missing", "decimal", "encoding", "header", "order", "balance")


class DatasetParams(Settings):
    file: str
    """The CSV file."""
    predict: str
    """The column to predict."""
    task: Literal["auto", "classification", "regression"] = "auto"
    """`auto` classifies words, and whole numbers with up to ten different values."""
    ignore: tuple[str, ...] = ()
    """Columns that the network must not see."""
    columns: dict[str, str] = added({})
    """Overrules how columns are read: `number`, `category`, `date`, `day-first`, `month-first`, `year-first`, `time`,
    `unused`, or a format such as `"%d.%m.%Y"`."""
    missing: tuple[str, ...] | dict[str, tuple[str, ...]] = added(())
    """Further codes for a missing value, as `[-200]` for all columns or as `{age: [0]}`."""
    decimal: Literal[".", ","] | None = added()
    """The decimal mark, for a file in which no cell shows whether 1.234 is a whole number."""
    encoding: str | None = added()
    """The files' encoding, such as `cp1252` or `utf-16`, if it is not UTF-8."""
    header: bool | None = added()
    """`false` for files without one. The columns are then called 1, 2, 3 and so on."""
    order: str | None = added()
    """A column of dates or numbers. Its earliest rows train, the next validate, and the latest test."""
    balance: bool = added(False)
    """Gives every class the same weight, however rare it is. The headline is then `balanced_accuracy`."""
    validation_share: float = Field(0.2, gt=0, lt=1)
    """The share of the rows on which the champion is picked."""
    test_share: float = Field(0.2, gt=0, lt=1)
    """The share of the rows on which it is reported."""
    validation_file: str | None = None
    """A file of validation rows, instead of a share."""
    test_file: str | None = None
    """A file of test rows, instead of a share."""
    split_seed: int = Field(0, ge=0)
    """Decides which rows go where. The run's `seed` does not, so that all runs meet the same test rows."""
    penalty: float = Field(1.0, ge=0, le=1e9)
    """Against overfitting: this times half the sum of squared weights is added to the rows' total loss."""
    version: Literal[1, 2] = added(2)
    """`1` reads and splits the table as neuroevo 1.0 did. Runs and champions of that release get it by themselves."""

    @field_validator(*FILES, mode="before")
    @classmethod
    def _from_any_folder(cls, file: Any, info: ValidationInfo) -> Any:
        folder = (info.context or {}).get("folder", Path())
        return str((folder / Path(file).expanduser()).resolve()) if isinstance(file, str | Path) else file

    @field_validator("ignore", "missing", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {name: cls._listed(codes) for name, codes in given.items()}
        return [given] if isinstance(given, str | int | float) else given

    @field_validator("columns")
    @classmethod
    def _known_kinds(cls, columns: dict[str, str]) -> dict[str, str]:
        kinds = {name: kind if "%" in kind else kind.strip().lower() for name, kind in columns.items()}
        for name, kind in kinds.items():
            if kind not in KINDS and "%" not in kind:
                raise ValueError(f"'{name}' cannot be read as '{kind}'. {suggest(kind, KINDS).removesuffix('.')}")
        return kinds

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        if encoding and not is_encoding(encoding):
            raise ValueError(f"'{encoding}' is no encoding. Common ones are utf-8, cp1252 and utf-16")
        return encoding

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.validation_share + self.test_share >= 1:
            raise ValueError("validation_share and test_share must add up to less than 1")
        if self.order and self.split_seed:
            raise ValueError("`order` decides which rows go where, so leave out `split_seed`")
        for key in _SINCE_VERSION_2:
            if self.version == 1 and getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"`{key}` needs a new run, for version 1 of `dataset` has no such parameter")
        return self


def is_encoding(name: str) -> bool:
    try:
        "a".encode(codecs.lookup(name).name)
    except (LookupError, ValueError):
        return False
    return True
