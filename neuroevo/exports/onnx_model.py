"""A controller as an ONNX model of standard operators.

Every tensor is [batch, item]. One that depends on no input has a single row, which broadcasts.
"""

import json
import math
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from neuroevo.errors import missing_extra
from neuroevo.exports.description import Description
from neuroevo.networks.steps.step import Block, Step, in_order
from neuroevo.networks.steps.values import Value, constant, join, where, width

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError:
    raise missing_extra("An export to .onnx", "onnx") from None

# Both are from 2022, so that runtimes need not be recent.
OPSET = 17
IR_VERSION = 8
OPERATORS = {
    **{name: name.title() for name in ("abs", "floor", "sqrt", "exp", "log", "tanh", "sin", "cos", "where")},
    **{"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "power": "Pow", "negate": "Neg"},
    **{"less": "Less", "at_most": "LessOrEqual", "equal": "Equal"},
}
REDUCTIONS = {"product": "ReduceProd", "max": "ReduceMax", "min": "ReduceMin", "mean": "ReduceMean"}
STATE_USAGE = " Start each episode with a state of zeros, and pass each next_state back in as the state."


class Tensor(NamedTuple):
    name: str
    has_batch: bool
    """Whether it has a row for each member of the batch."""


def onnx_model(controller: Description, single: bool) -> bytes:
    """Returns the file's content. Whatever the precision, observations and actions are floats, as in a C header."""
    step = controller.step
    writer = _Writer(single)
    inputs = [_port("observation", TensorProto.FLOAT, step.observation)]
    outputs = [_port("action", TensorProto.FLOAT, step.action)]
    tensors = {step.observation: writer.received(Tensor("observation", has_batch=True))}
    results = [step.action]
    if step.states:
        state, next_state, readings = _as_one_state(step)
        inputs += writer.ports({"state": state})
        outputs += writer.ports({"next_state": next_state})
        parts = writer.computed(list(readings.values()), {state: Tensor("state", has_batch=True)})
        tensors |= dict(zip(readings, parts, strict=True))
        results.append(next_state)
    for port, tensor in zip(outputs, writer.computed(results, tensors), strict=True):
        writer.send(tensor, port)

    graph = helper.make_graph(writer.nodes, "controller", inputs, outputs, writer.constants)
    model = helper.make_model(
        graph,
        producer_name="neuroevo",
        doc_string=controller.usage + (STATE_USAGE if step.states else ""),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    texts = {
        "observations": [port.name for port in controller.observations],
        "actions": [port.name for port in controller.actions],
        **{name.lower(): items for name, items in controller.texts.items()},
    }
    metadata = {name: json.dumps(items) for name, items in texts.items()}
    helper.set_model_props(model, {"scenario": controller.scenario, **metadata})
    return bytes(model.SerializeToString())


def _port(name: str, element: int, value: Value) -> Any:
    return helper.make_tensor_value_info(name, element, ["batch", width(value)])


def _as_one_state(step: Step) -> tuple[Value, Value, dict[Value, Value]]:
    """Returns one vector for all states, its next value, and how each state is read from it.

    Zeros must start an episode. So where some state starts otherwise, a last item says whether a step has been taken.
    """
    updates = [state.updated for state in step.states]
    if any(state.initial.any() for state in step.states):
        updates.append(constant(1.0))
    whole = Value("given", size=sum(map(width, updates)))

    readings = {}
    first = 0
    for state in step.states:
        stored = whole[first : first + width(state.value)]
        readings[state.value] = where(whole[-1], stored, constant(state.initial)) if state.initial.any() else stored
        first += width(state.value)
    return whole, join(updates), readings


class _Writer:
    """Gathers the nodes and the constants of a graph."""

    def __init__(self, single: bool) -> None:
        self._real = np.float32 if single else np.float64
        self._type = TensorProto.FLOAT if single else TensorProto.DOUBLE
        self._numbers = count(1)
        self._constant_names: dict[tuple[Any, ...], str] = {}
        self._loop_results: dict[Value, list[str]] = {}
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def ports(self, values: Mapping[str, Value]) -> list[Any]:
        return [_port(name, self._type, value) for name, value in values.items()]

    def received(self, floats: Tensor) -> Tensor:
        return self._node("Cast", floats, to=self._type)

    def send(self, tensor: Tensor, port: Any) -> None:
        element = port.type.tensor_type.elem_type
        self.nodes.append(helper.make_node("Cast", [self._batched(tensor).name], [port.name], to=element))

    def computed(self, results: Sequence[Value], known: Mapping[Value, Tensor]) -> list[Tensor]:
        tensors = dict(known)
        for value in in_order(results, known):
            tensors[value] = self._tensor(value, [tensors[operand] for operand in value.operands])
        return [tensors[result] for result in results]

    def _batched(self, tensor: Tensor) -> Tensor:
        if tensor.has_batch:
            return tensor
        first_column = self._gather(Tensor("observation", has_batch=True), [0])
        return self._node("Expand", tensor, self._node("Shape", first_column))

    def _name(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    def _node(self, operator: str, *inputs: Tensor, **attributes: Any) -> Tensor:
        name = self._name(operator.lower())
        self.nodes.append(helper.make_node(operator, [tensor.name for tensor in inputs], [name], **attributes))
        return Tensor(name, any(tensor.has_batch for tensor in inputs))

    def _constant(self, array: Any) -> Tensor:
        key = (array.shape, array.dtype, array.tobytes())
        if key not in self._constant_names:
            self._constant_names[key] = self._name("constant")
            self.constants.append(numpy_helper.from_array(array, self._constant_names[key]))
        return Tensor(self._constant_names[key], has_batch=False)

    def _reals(self, numbers: Any) -> Tensor:
        with np.errstate(over="ignore"):
            return self._constant(np.array(numbers, self._real, ndmin=2))

    def _integers(self, numbers: Any) -> Tensor:
        return self._constant(np.array(numbers, np.int64))

    def _gather(self, tensor: Tensor, indices: Any) -> Tensor:
        return self._node("Gather", tensor, self._integers(indices), axis=1)

    def _concat(self, parts: Sequence[Tensor]) -> Tensor:
        if any(part.has_batch for part in parts):
            parts = [self._batched(part) for part in parts]
        return self._node("Concat", *parts, axis=1)

    def _tensor(self, value: Value, operands: list[Tensor]) -> Tensor:
        operation = value.operation
        if operation in OPERATORS:
            return self._node(OPERATORS[operation], *operands)
        match operation:
            case "constant":
                return self._reals(value.data)
            case "item" | "items":
                return self._gather(operands[0], np.atleast_1d(value.data))
            case "join":
                return self._concat(operands)
            case "dot":
                return self._node("MatMul", operands[0], self._reals(np.atleast_2d(value.data).T))
            case "sums":
                return self._sums(operands[0], value.data)
            case "aggregate":
                return self._aggregate(value.data, operands[0], width(value.operands[0]))
            case "call":
                return self.computed([value.data.result], {value.data.argument: operands[0]})[0]
            case "repeat":
                self._loop_results[value] = self._loop(value, operands)
                return Tensor("", has_batch=True)
            case "result":
                return Tensor(self._loop_results[value.operands[0]][value.data], has_batch=True)
            case "is_finite":
                return self._node("Less", self._node("Abs", operands[0]), self._reals(math.inf))
            case "minimum":  # Not Min, whose treatment of NaN differs between runtimes.
                return self._node("Where", self._node("Less", operands[1], operands[0]), operands[1], operands[0])
            case "maximum":
                return self._node("Where", self._node("Less", *operands), operands[1], operands[0])
            case "remainder":
                return self._remainder(*operands)
        assert operation == "atan2", operation
        return self._atan2(*operands)

    def _is_negative(self, tensor: Tensor) -> Tensor:
        return self._node("Less", tensor, self._reals(0))

    def _remainder(self, a: Tensor, b: Tensor) -> Tensor:
        """Takes the divisor's sign, as Python does."""
        rest = self._node("Mod", a, b, fmod=1)
        has_other_sign = self._is_negative(self._node("Mul", rest, self._node("Sign", b)))
        return self._node("Where", has_other_sign, self._node("Add", rest, b), rest)

    def _atan2(self, y: Tensor, x: Tensor) -> Tensor:
        zero = self._reals(0)
        slope = self._node("Where", self._node("Equal", y, zero), zero, self._node("Div", y, self._node("Abs", x)))
        rough = self._node("Atan", self._node("Cast", slope, to=TensorProto.FLOAT))
        angle = self._node("Cast", rough, to=self._type)
        if self._type == TensorProto.DOUBLE:
            angle = self._refined(angle, y, self._node("Abs", x))
        half_turn = self._node("Where", self._is_negative(y), self._reals(-math.pi), self._reals(math.pi))
        return self._node("Where", self._is_negative(x), self._node("Sub", half_turn, angle), angle)

    def _refined(self, angle: Tensor, y: Tensor, x: Tensor) -> Tensor:
        """Takes a step of Newton's method towards the angle of (x, y), since runtimes have Atan only for floats."""
        sine = self._node("Sin", angle)
        cosine = self._node("Cos", angle)
        across = self._node("Sub", self._node("Mul", y, cosine), self._node("Mul", x, sine))
        along = self._node("Add", self._node("Mul", x, cosine), self._node("Mul", y, sine))
        change = self._node("Div", across, along)
        return self._node("Where", self._node("Equal", change, change), self._node("Add", angle, change), angle)

    def _sums(self, terms: Tensor, lengths: Any) -> Tensor:
        """Lays the runs out as rows of one length, padded with a zero that is appended to the terms."""
        places = np.arange(lengths.max())
        starts = np.cumsum(lengths) - lengths
        indices = np.where(places < lengths[:, None], starts[:, None] + places, lengths.sum())
        rows = self._gather(self._concat([terms, self._reals(0)]), indices)
        return self._node("ReduceSum", rows, self._integers([2]), keepdims=0)

    def _aggregate(self, aggregation: str, terms: Tensor, length: int) -> Tensor:
        if aggregation == "sum":
            return self._node("ReduceSum", terms, self._integers([1]))
        if aggregation == "argmax":
            return self._node("Cast", self._node("ArgMax", terms, axis=1), to=self._type)
        if aggregation == "maxabs":
            return self._node("GatherElements", terms, self._node("ArgMax", self._node("Abs", terms), axis=1), axis=1)
        if aggregation == "median":
            ranked = Tensor(self._name("ranked"), terms.has_batch)
            inputs = [terms.name, self._integers([length]).name]
            self.nodes.append(helper.make_node("TopK", inputs, [ranked.name, self._name("order")], axis=1))
            return self._node("ReduceMean", self._gather(ranked, [(length - 1) // 2, length // 2]), axes=[1])
        return self._node(REDUCTIONS[aggregation], terms, axes=[1])

    def _loop(self, repeat: Value, operands: list[Tensor]) -> list[str]:
        """Adds a Loop, and returns the names of its results."""
        block: Block = repeat.data
        outside = dict(zip(repeat.operands, operands, strict=True))
        firsts = [self._batched(first).name for first in operands[: len(block.arguments)]]
        arguments = {self._name(argument.name): argument for argument in block.arguments}
        known = outside | {argument: Tensor(name, has_batch=True) for name, argument in arguments.items()}

        outer_nodes = self.nodes
        self.nodes = []
        goes_on = Tensor(self._name("goes_on"), has_batch=False)
        still_goes_on = self._node("Identity", goes_on)
        results = [self._node("Identity", self._batched(tensor)).name for tensor in self.computed(block.results, known)]
        turn = helper.make_tensor_value_info(self._name("turn"), TensorProto.INT64, [])
        flags = [helper.make_tensor_value_info(flag.name, TensorProto.BOOL, []) for flag in (goes_on, still_goes_on)]
        body_inputs = [turn, flags[0], *self.ports(arguments)]
        body_outputs = [flags[1], *self.ports(dict(zip(results, block.results, strict=True)))]
        body = helper.make_graph(self.nodes, self._name("block"), body_inputs, body_outputs)
        self.nodes = outer_nodes

        names = [self._name(argument.name) for argument in block.arguments]
        inputs = [self._integers(block.times).name, self._constant(np.array(True)).name, *firsts]
        self.nodes.append(helper.make_node("Loop", inputs, names, body=body))
        return names
