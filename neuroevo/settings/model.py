"""The base of every group of settings, and the wording of its mistakes."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from neuroevo.errors import InputError, suggest
from neuroevo.settings.yaml_file import parse_yaml, read_bytes

Probability = Annotated[float, Field(ge=0, le=1)]
Model = TypeVar("Model", bound=BaseModel)


class Settings(BaseModel):
    """Frozen, validated settings. Unknown keys are refused, and choices may be typed in any case."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    other_keys: ClassVar[str] = ""
    """Advice for a key that resembles none of these."""

    @field_validator("*", mode="before")
    @classmethod
    def _as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        parts = _parts(cls.model_fields[str(info.field_name)].annotation)
        if isinstance(value, bool) and bool not in parts and (int in parts or float in parts):
            raise ValueError(f"expected a number, not {str(value).lower()}")
        if value is None and type(None) not in parts and _is_section(cls, str(info.field_name)):
            return {}
        if isinstance(value, str) and value.strip().lower() in _choices(parts):
            return value.strip().lower()
        return value


def added(default: Any = None, **limits: Any) -> Any:
    """A field that release 1 lacked. It is left out while at its default, so digests and files stay as they were."""
    return Field(default, exclude_if=lambda value: value == default, **limits)


def _parts(annotation: Any) -> list[Any]:
    return [annotation, *(part for argument in get_args(annotation) for part in _parts(argument))]


def _choices(parts: Sequence[Any]) -> list[Any]:
    return [choice for part in parts if get_origin(part) is Literal for choice in get_args(part)]


def _models(annotation: Any) -> list[type[BaseModel]]:
    return [part for part in _parts(annotation) if isinstance(part, type) and issubclass(part, BaseModel)]


def _is_section(model: type[BaseModel], name: str) -> bool:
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
    try:
        return model.model_validate(data, context={"folder": folder, "files": {} if files is None else files})
    except ValidationError as error:
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    keys = _keys_in(data, problems[0])
    same_key = [problem for problem in problems if _keys_in(data, problem) == keys]
    dotted = ".".join([*at, *keys])
    explanation = _explain(model, same_key, homes or {})
    source = source(dotted) if callable(source) else source
    raise InputError(f"{source}: {dotted}: {explanation}" if dotted else f"{source}: {explanation}")


def file_or_inline(model: type[Model], value: Any, info: ValidationInfo | None = None) -> Model:
    """For a parameter's validator: settings that are written in place, or in the YAML file that `value` names."""
    context = (info and info.context) or {"folder": Path(), "files": {}}
    try:
        if not isinstance(value, str | Path):
            return validate(model, value, f"the {model.__name__.lower()}")
        path = context["folder"] / Path(value).expanduser()
        content = context["files"][path.name] = read_bytes(path)
        return validate(model, parse_yaml(content, str(path)), str(path))
    except InputError as error:
        raise ValueError(str(error)) from None


def _keys_in(data: Any, problem: Mapping[str, Any]) -> list[str]:
    """The location as the user wrote it, without pydantic's names for the branches of a union."""
    keys = []
    for part in problem["loc"]:
        if (isinstance(data, Mapping) and part in data) or (
            isinstance(data, list) and isinstance(part, int) and part < len(data)
        ):
            data = data[part]
        elif not (problem["type"] == "missing" and part == problem["loc"][-1]):
            continue
        keys.append(str(part))
    return keys


def _explain(model: type[BaseModel], problems: Sequence[Mapping[str, Any]], homes: Mapping[str, str]) -> str:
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
        return str(first["ctx"]["error"]).rstrip(".") + ("" if first["msg"].endswith("?") else ".")
    if first["type"] in ("model_type", "dict_type"):
        return f"expected 'key: value' lines, not {_shown(first['input'])}."
    demands = (problem["msg"].removeprefix("Input should be ").partition(", unable to")[0] for problem in problems)
    wanted = " or ".join(dict.fromkeys(demands))
    if first["msg"].startswith("Input should be "):
        return f"must be {wanted}, not {_shown(first['input'])}."
    return f"{wanted}."


def _section(model: type[BaseModel], location: Sequence[Any]) -> type[BaseModel]:
    for part in location:
        if part in model.model_fields:
            model = next(iter(_models(model.model_fields[part].annotation)), model)
    return model


def _shown(value: Any) -> str:
    return "empty" if value is None else repr(value)[:60]
