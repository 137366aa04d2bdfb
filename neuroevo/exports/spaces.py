"""Gymnasium's conversions, as in `scenarios.gym.values`, for values that are flat lists of numbers."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from neuroevo.exports.ports import CannotHold, Conversion, Port
from neuroevo.networks.steps.values import Value, aggregate, apply, argmax, clip, constant, join, where
from neuroevo.storage.saved_controller import Binding

Space: TypeAlias = dict[str, Any]
USAGE = (
    "Observations and actions are the environment's own values, laid end to end: a discrete choice is one number, "
    "and a continuous action lies within the environment's bounds."
)
MASK_USAGE = " The observation ends with the action mask: 1 for each choice that is allowed, and 0 for the others."
WRAPPERS_USAGE = " The environment is the one within the WRAPPERS."


def gym_conversion(binding: Binding, interface: dict[str, Any], inputs: Sequence[Port]) -> Conversion:
    """`inputs` are the network's own, which tell the usual range of each observation."""
    spaces = interface.get("spaces") or _only_role(interface["team"])
    seen = list(_leaves(spaces["observation"], "observation"))
    acted = list(_leaves(spaces["action"], "action"))
    observations = _observation_ports(seen, inputs)
    first_flag = len(observations)
    if binding.action_mask:
        flags = sum(sum(space.get("counts", ())) for _, space in acted)
        observations += [Port(f"action_mask[{index}]", 0, 1, is_whole=True) for index in range(flags)]

    def to_action(outputs: Value, observation: Value) -> Value:
        mask = _Reader(observation[first_flag:]) if binding.action_mask else None
        reader = _Reader(outputs)
        return join(action for _, space in acted for action in _actions(space, reader, mask))

    def to_inputs(observation: Value) -> Value:
        reader = _Reader(observation)
        return join(part for _, space in seen for part in _inputs(space, reader))

    usage = USAGE
    if binding.action_mask:
        usage += MASK_USAGE
    texts = {}
    if binding.wrappers:
        usage += WRAPPERS_USAGE
        texts["WRAPPERS"] = [json.dumps(wrapper) for wrapper in binding.wrappers]
    actions = [port for name, space in acted for port in _action_ports(name, space)]
    return Conversion(observations, actions, to_inputs, to_action, usage, texts)


class _Reader:
    """Hands out a vector's items in order."""

    def __init__(self, vector: Value) -> None:
        self._vector = vector
        self._used = 0

    def take(self, count: int) -> Value:
        self._used += count
        return self._vector[self._used - count : self._used]


def _only_role(team: dict[str, Any]) -> Space:
    if len(team["roles"]) > 1:
        by_role = {role: agent for agent, role in team["agents"].items()}
        raise CannotHold(f"agents whose spaces differ, as those of {' and '.join(map(repr, by_role.values()))} do")
    role: Space = team["roles"][0]
    return role


def _leaves(space: Space, name: str) -> Iterator[tuple[str, Space]]:
    """Yields the spaces that have no parts, each with a name that says where it lies."""
    if space["kind"] in ("Text", "OneOf"):
        raise CannotHold(f"the {space['kind']} space of {name}")
    if "parts" not in space:
        yield name, space
        return
    for key, part in zip(space.get("keys") or range(len(space["parts"])), space["parts"], strict=True):
        yield from _leaves(part, f"{name}[{key}]")


def _length(space: Space) -> int:
    return len(space["counts"]) if "counts" in space else math.prod(space["shape"])


def _names(name: str, space: Space) -> list[str]:
    return [f"{name}[{index}]" for index in range(_length(space))] if space.get("shape") else [name]


def _choice_ports(name: str, space: Space) -> list[Port]:
    choices = zip(_names(name, space), space["start"], space["counts"], strict=True)
    return [Port(item, start, start + count - 1, is_whole=True) for item, start, count in choices]


def _observation_ports(leaves: list[tuple[str, Space]], inputs: Sequence[Port]) -> list[Port]:
    ports = []
    first_input = 0
    for name, space in leaves:
        if "counts" in space:
            ports += _choice_ports(name, space)
        elif space["kind"] == "MultiBinary":
            ports += [Port(item, 0, 1, is_whole=True) for item in _names(name, space)]
        else:
            ports += [replace(inputs[index], name=item) for index, item in enumerate(_names(name, space), first_input)]
        first_input += sum(space["counts"]) if "counts" in space else _length(space)
    return ports


def _action_ports(name: str, space: Space) -> list[Port]:
    if "counts" in space:
        return _choice_ports(name, space)
    if space["kind"] == "MultiBinary":
        return [Port(item, 0, 1, is_whole=True) for item in _names(name, space)]
    ports = []
    for item, (low, high, _span), origin in zip(_names(name, space), space["bounds"], _origins(space), strict=True):
        is_whole = type(low) is not float
        if origin is None:
            ports.append(Port(item, low, high, is_whole))
        else:
            ports.append(Port(item, origin - 1, origin + 1, is_whole))
    return ports


def _origins(box: Space) -> list[float | None]:
    return box.get("origins") or [None] * _length(box)


def _inputs(space: Space, observation: _Reader) -> Iterator[Value]:
    if "counts" not in space:
        yield observation.take(_length(space))
        return
    for start, count in zip(space["start"], space["counts"], strict=True):
        yield apply("equal", observation.take(1)[0], constant(range(start, start + count)))


def _actions(space: Space, outputs: _Reader, mask: _Reader | None) -> Iterator[Value]:
    if "counts" in space:
        for start, count in zip(space["start"], space["counts"], strict=True):
            scores = outputs.take(count)
            choice = argmax(_masked(scores, mask.take(count)) if mask else scores)
            yield start + choice if start else choice
    elif space["kind"] == "MultiBinary":
        yield outputs.take(_length(space)) > 0
    else:
        for bounds, origin in zip(space["bounds"], _origins(space), strict=True):
            yield _in_box(outputs.take(1)[0], bounds, origin)


def _masked(scores: Value, flags: Value) -> Value:
    """A mask that allows nothing counts as no mask."""
    allows_any = aggregate("max", abs(flags))
    return where(allows_any, where(flags, scores, -math.inf), scores)


def _in_box(output: Value, bounds: list[Any], origin: float | None) -> Value:
    low, high, span = bounds
    is_whole = type(low) is not float
    if origin is not None:
        return clip(origin + (apply("floor", output + 0.5) if is_whole else output), low, high)

    share = (clip(output, -1, 1) + 1) / 2
    if is_whole:
        value = low + apply("floor", share * (high - low + 1))
    elif span:
        value = low + share * span
    else:
        value = (1 - share) * low + share * high
    return clip(value, low, high)
