"""Which of a network's outputs compete for a discrete choice, and which of them a mask allows."""

import math
from collections.abc import Sequence
from typing import Any

from neuroevo.scenarios.gym.spaces import leaves
from neuroevo.scenarios.gym.values import flags_in, masks_of_parts


def choices_in(action_spaces: Sequence[dict[str, Any]]) -> list[range]:
    """Returns the groups of outputs of which the largest is chosen, if that holds for every agent's space."""
    first = action_spaces[0]
    if all(space["kind"] == "Discrete" for space in action_spaces):
        return [range(max(space["counts"][0] for space in action_spaces))]
    if any(space != first for space in action_spaces):
        return []
    choices = []
    output = 0
    for leaf in leaves(first):
        for count in leaf.get("counts", ()):
            choices.append(range(output, output + count))
            output += count
        if "counts" not in leaf:
            output += math.prod(leaf["shape"])
    return choices


def allowed_outputs(space: dict[str, Any], mask: Any) -> list[bool]:
    """Returns a flag for each output. As in `to_action`, a mask that allows nothing of a choice is ignored."""
    if "parts" in space:
        with_masks = zip(space["parts"], masks_of_parts(space, mask), strict=True)
        return [flag for part, own_mask in with_masks for flag in allowed_outputs(part, own_mask)]
    if "counts" not in space:
        return [True] * math.prod(space["shape"])
    if mask is None:
        return [True] * sum(space["counts"])
    flags = list(map(bool, flags_in(mask)))
    allowed: list[bool] = []
    for count in space["counts"]:
        group = flags[len(allowed) : len(allowed) + count]
        allowed += group if any(group) else [True] * count
    return allowed
