"""What a population's networks are like, whichever algorithm searches for them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from neuroevo.networks.formula import Formula
from neuroevo.networks.wiring import Wiring

Bounds = tuple[float, float]
UNBOUNDED: Bounds = (-math.inf, math.inf)


@dataclass(frozen=True)
class NetworkSpec:
    inputs: int
    outputs: int
    recurrent: bool = False
    time_step: float = 0
    """Above 0, the networks are CTRNNs, and this much time passes with each action."""
    time_constant: float = 1
    """That of a CTRNN's nodes, where it does not evolve."""
    activation: str = "tanh"
    """That of the nodes, where it does not evolve."""
    output_activation: str | None = None
    """That of the outputs, if they have one of their own."""
    formulas: Mapping[str, Formula] = field(default_factory=dict)
    """The user's own activations, by name."""
    weight_bounds: Bounds = UNBOUNDED
    bias_bounds: Bounds = UNBOUNDED
    single: bool = False
    """Whether their arithmetic is in single precision."""

    @property
    def wiring(self) -> Wiring:
        return Wiring.direct(self.inputs, self.outputs)

    @property
    def is_dense(self) -> bool:
        """Whether layers of this kind can be run as matrices, which is faster: feed-forward, with tanh nodes."""
        return not self.recurrent and self.activation == "tanh" and self.output_activation in (None, "tanh", "identity")
