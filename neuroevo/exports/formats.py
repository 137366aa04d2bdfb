"""The languages that a controller can be written in, by the ending of its file."""

from pathlib import Path
from typing import Any

from neuroevo.errors import InputError
from neuroevo.exports.c_header import c_header
from neuroevo.exports.description import conversion_for, describe
from neuroevo.exports.javascript import javascript_module
from neuroevo.exports.latex import latex_document
from neuroevo.exports.ports import CannotHold
from neuroevo.exports.python import python_source
from neuroevo.storage.saved_controller import SavedController

LANGUAGES = (".py", ".h", ".js", ".onnx", ".tex")
WITH_A_CHOICE_OF_PRECISION = (".h", ".onnx")


def check_precision(precision: str | None, suffix: str) -> None:
    if precision not in (None, "single", "double"):
        raise InputError(f"The precision must be single or double, not {precision!r}.")
    if precision and suffix not in WITH_A_CHOICE_OF_PRECISION:
        raise InputError(f"A {suffix} file has no choice of precision. Only .h and .onnx files do.")


def exported(
    saved: SavedController, label: str, interface: dict[str, Any], file: Path, precision: str | None
) -> str | bytes:
    """Returns a file's content. `interface` holds the scenario's `spaces`, `team` or `columns`, if it has any."""
    suffix = file.suffix.lower()
    if suffix == ".py":
        return python_source(saved, label, interface)
    try:
        controller = describe(saved, label, conversion_for(saved.scenarios[label], interface))
        if suffix == ".tex":
            return latex_document(controller)
    except CannotHold as what:
        raise InputError(f"A {suffix} file cannot hold {what}. A .py file can.") from None

    if suffix == ".js":
        return javascript_module(controller)
    single = precision == "single" if precision else controller.single
    if suffix == ".h":
        return c_header(controller, file.stem, single)

    from neuroevo.exports.onnx_model import onnx_model

    return onnx_model(controller, single)
