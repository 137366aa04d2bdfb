"""The base class of all settings, and the messages that explain a mistake in them."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from neuroevo.errors import InputError, suggest
from neuroevo.settings.yaml_file import parse_yaml, read_bytes

Probability = Annotated[float, Field(ge=0, le=1)]
Model = TypeVar("Model", bound=BaseModel)

_PYDANTIC_DEMAND = "Input should be "
_LONGEST_SHOWN_VALUE = 60


class Settings(BaseModel):
    """Frozen, validated settings. Unknown keys are refused, and choices may be typed in any case."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    other_keys: ClassVar[str] = ""
    """The advice to give for an unknown key that resembles no field."""

    @field_validator("*", mode="before")
    @classmethod
    def _as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        """Refuses a boolean for a number, takes an empty section as {}, and accepts a choice in any case."""
        name = str(info.field_name)
        parts = _parts(cls.model_fields[name].annotation)
        if isinstance(value, bool) and bool not in parts and (int in parts or float in parts):
            raise ValueError(f"expected a number, not {str(value).lower()}")
        if value is None and type(None) not in parts and _is_section(cls, name):
            return {}
        if isinstance(value, str) and value.strip().lower() in _choices(parts):
            return value.strip().lower()
        return value


def added(default: Any = None, **limits: Any) -> Any:
    """Declares a field that release 1 lacked. At its default it is not written, so digests and files stay the same."""
    return Field(default, exclude_if=lambda value: value == default, **limits)


def meanings(model: type[BaseModel]) -> dict[str, str]:
    """Returns each field's description, or else the docstring under it, or else ''.

    pydantic can read those docstrings, but does so as each class is defined, which would slow every command.
    """
    docstrings: dict[str, str] = {}
    for kind in reversed(model.__mro__):
        if issubclass(kind, Settings):
            with suppress(OSError, TypeError, SyntaxError):  # The class has no source, as in an interactive session.
                docstrings |= _field_docstrings(kind)
    return {name: field.description or docstrings.get(name, "") for name, field in model.model_fields.items()}


def _field_docstrings(kind: type) -> dict[str, str]:
    source = textwrap.dedent(inspect.getsource(kind))
    definition: Any = ast.parse(source).body[0]
    docstrings = {}
    for statement, following in pairwise(definition.body):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                docstrings[name] = inspect.cleandoc(text)
    return docstrings


def _parts(annotation: Any) -> list[Any]:
    """Returns a type annotation and all that is nested in it, such as the members of a union."""
    parts = [annotation]
    for argument in get_args(annotation):
        parts += _parts(argument)
    return parts


def _choices(parts: Sequence[Any]) -> list[Any]:
    """Returns the values that the `Literal` types among `parts` allow."""
    return [choice for part in parts if get_origin(part) is Literal for choice in get_args(part)]


def _models(annotation: Any) -> list[type[BaseModel]]:
    return [part for part in _parts(annotation) if isinstance(part, type) and issubclass(part, BaseModel)]


def _is_section(model: type[BaseModel], name: str) -> bool:
    """Whether a field holds keys of its own, because it is a dict or another model."""
    annotation = model.model_fields[name].annotation
    return get_origin(annotation) is dict or annotation in _models(annotation)


def validate(
    model: type[Model],
    data: Any,
    source: str | Callable[[str], str],
    at: Sequence[str] = (),
    homes: Mapping[str, str] | None = None,
    folder: Path = Path(),
    files: dict[str, bytes] | None = None,
) -> Model:
    """Validates `data`, found under the keys `at` of `source`, or raises one message that says the fix.

    `source` may depend on the dotted key at fault, and `homes` tells where misplaced keys belong. Relative
    paths start from `folder`, and the files that are read are added to `files`.
    """
    if files is None:
        files = {}
    try:
        return model.model_validate(data, context={"folder": folder, "files": files})
    except ValidationError as error:
        # Unknown keys come first, because a misspelt key often causes the other problems.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")

    keys = _keys_in(data, problems[0])
    same_key = [problem for problem in problems if _keys_in(data, problem) == keys]
    explanation = _explain(model, same_key, homes or {})
    dotted = ".".join([*at, *keys])
    if callable(source):
        source = source(dotted)
    place = f"{source}: {dotted}" if dotted else source
    raise InputError(f"{place}: {explanation}")


def file_or_inline(model: type[Model], value: Any, info: ValidationInfo | None = None) -> Model:
    """Validates a parameter whose settings are written in place, or in the YAML file that `value` names."""
    context: Any = {"folder": Path(), "files": {}}
    if info and info.context:
        context = info.context
    try:
        if not isinstance(value, str | Path):
            return validate(model, value, f"the {model.__name__.lower()}")
        path = context["folder"] / Path(value).expanduser()
        content = read_bytes(path)
        context["files"][path.name] = content
        return validate(model, parse_yaml(content, str(path)), str(path))
    except InputError as error:
        raise ValueError(str(error)) from None


def _keys_in(data: Any, problem: Mapping[str, Any]) -> list[str]:
    """Returns a problem's location as the user wrote it, without pydantic's names for the branches of a union."""
    keys = []
    for part in problem["loc"]:
        if _contains(data, part):
            keys.append(str(part))
            data = data[part]
        elif problem["type"] == "missing" and part == problem["loc"][-1]:
            keys.append(str(part))
    return keys


def _contains(data: Any, key_or_index: str | int) -> bool:
    if isinstance(data, Mapping):
        return key_or_index in data
    return isinstance(data, list) and isinstance(key_or_index, int) and key_or_index < len(data)


def _explain(model: type[BaseModel], problems: Sequence[Mapping[str, Any]], homes: Mapping[str, str]) -> str:
    """Puts pydantic's problems with one key into a sentence. A union has a problem for each of its branches."""
    first = problems[0]
    if first["type"] == "extra_forbidden":
        key = str(first["loc"][-1])
        if key in homes:
            return f"this key does not belong here. {homes[key]}"
        section = _section(model, first["loc"][:-1])
        return f"unknown key. {suggest(key, section.model_fields, getattr(section, 'other_keys', ''))}"
    if first["type"] == "missing":
        return "this is required. Add it."
    if first["type"] == "value_error":
        message = str(first["ctx"]["error"]).rstrip(".")
        return message if first["msg"].endswith("?") else f"{message}."
    if first["type"] in ("model_type", "dict_type"):
        return f"expected 'key: value' lines, not {_shown(first['input'])}."

    demands = [problem["msg"].removeprefix(_PYDANTIC_DEMAND).partition(", unable to")[0] for problem in problems]
    wanted = " or ".join(dict.fromkeys(demands))
    if first["msg"].startswith(_PYDANTIC_DEMAND):
        return f"must be {wanted}, not {_shown(first['input'])}."
    return f"{wanted}."


def _section(model: type[BaseModel], location: Sequence[Any]) -> type[BaseModel]:
    """Returns the nested model that a problem's location leads to."""
    for part in location:
        if part in model.model_fields:
            nested = _models(model.model_fields[part].annotation)
            if nested:
                model = nested[0]
    return model


def _shown(value: Any) -> str:
    return "empty" if value is None else repr(value)[:_LONGEST_SHOWN_VALUE]
