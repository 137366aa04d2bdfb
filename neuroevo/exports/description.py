"""A saved network as one step, with all that lies between a task's own numbers and the network's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from neuroevo.exports.ports import CannotHold, Conversion, Port
from neuroevo.exports.spaces import gym_conversion
from neuroevo.networks.steps.step import Step
from neuroevo.networks.steps.values import Function, Value, apply, clip, constant, join, where
from neuroevo.scenarios.registry import GYM_PREFIX
from neuroevo.storage.saved_controller import Binding, SavedController

FEW = 32
"""Up to so many inputs, or outputs, are written one by one. More stay a vector."""
LONGEST_NAME = 24

_CLIPPED = Function("action", lambda output: where(apply("is_finite", output), clip(output, -1, 1), 0))
_RAW = Function("action", lambda output: where(apply("is_finite", output), output, 0))


@dataclass(frozen=True)
class Description:
    """All that a language needs to write a controller."""

    step: Step
    """Among its nodes are the network's inputs: that for observation i has the key -1 - i."""
    observations: Sequence[Port]
    actions: Sequence[Port]
    scenario: str
    usage: str
    texts: Mapping[str, Sequence[str]]
    """As in `Conversion`."""
    kind: str
    single: bool
    """Whether the engine runs it in single precision."""


def describe(saved: SavedController, label: str, conversion: Conversion | None = None) -> Description:
    """Without a conversion, the step takes the network's observations and gives its actions, as the engine does."""
    binding = saved.scenarios[label]
    network = saved.controller(label).networks()
    assert network
    conversion = conversion or _no_conversion(binding)

    observation = Value("given", size=len(conversion.observations), name="observation")
    inputs = _normalised(conversion.to_inputs(observation), binding)
    inner = network.step(inputs)
    action = conversion.to_action(_limited(inner.action, binding), observation)

    input_nodes = {-1 - index: inputs[index] for index in range(len(binding.observations))}
    return Description(
        step=Step(observation, action, inner.states, {**input_nodes, **inner.nodes}),
        observations=conversion.observations,
        actions=conversion.actions,
        scenario=binding.id,
        usage=conversion.usage,
        texts=conversion.texts,
        kind=network.kind.use,
        single=network.single,
    )


def conversion_for(binding: Binding, interface: dict[str, Any]) -> Conversion:
    """Returns the conversion for a scenario's spaces or columns. Raises CannotHold if they are not all numbers."""
    if "columns" in interface:
        from neuroevo.exports.columns import table_conversion  # It needs pandas, which is slow to import.

        return table_conversion(interface["columns"])
    if interface:
        return gym_conversion(binding, interface, _input_ports(binding))
    if binding.name.startswith(GYM_PREFIX):
        raise CannotHold("a champion that does not record its spaces, unless you name its environment as the scenario")
    return _no_conversion(binding)


def _no_conversion(binding: Binding) -> Conversion:
    return Conversion(
        observations=_input_ports(binding),
        actions=[Port(name) for name in binding.actions],
        to_inputs=lambda observation: observation,
        to_action=lambda outputs, _observation: outputs,
        usage="Each action lies in [-1, 1]." if binding.clipped else "Actions are the raw outputs that were scored.",
    )


def _input_ports(binding: Binding) -> list[Port]:
    if binding.normalisation:
        return [Port.around(*figures) for figures in zip(binding.observations, *binding.normalisation, strict=True)]
    return [Port(name) for name in binding.observations]


def _normalised(observation: Value, binding: Binding) -> Value:
    normalisation = binding.normalisation
    if len(binding.observations) > FEW:
        if normalisation:
            observation = (observation - constant(normalisation[0])) / constant(normalisation[1])
        return observation.named("inputs")

    inputs = []
    for index, name in enumerate(binding.observations):
        value = observation[index]
        if normalisation:
            value = (value - normalisation[0][index]) / normalisation[1][index]
        inputs.append(value.named(identifier(f"x{index}_{name[:LONGEST_NAME]}")))
    return join(inputs)


def _limited(outputs: Value, binding: Binding) -> Value:
    limit = _CLIPPED if binding.clipped else _RAW
    if len(binding.actions) > FEW:
        return limit(outputs)
    return join(limit(outputs[index]) for index in range(len(binding.actions)))


def identifier(text: str) -> str:
    """Returns a text's ASCII letters and digits, with underscores between. Only so do users' names enter code."""
    return "_".join(re.findall("[A-Za-z0-9]+", text))
