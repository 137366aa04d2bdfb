"""How a network connects to one game."""

from dataclasses import dataclass
from typing import Any, TypeAlias

Normalisation: TypeAlias = tuple[tuple[float, ...], tuple[float, ...]]
"""Each observation's mean, and then its standard deviation."""

# In a wiring, these mark inputs that are a constant instead of an observation.
ZERO = -2
ONE = -1


@dataclass(frozen=True)
class Wiring:
    """What feeds each input (an observation's index, ZERO or ONE), and which output gives each action."""

    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    raw: bool = False
    """Whether outputs are left as they are. Otherwise those that span 0..1 are rescaled to the actions' -1..1."""
    normalisation: Normalisation | None = None

    @classmethod
    def direct(cls, observations: int, actions: int) -> "Wiring":
        """Returns the wiring in which observation i feeds input i, and output i gives action i."""
        return cls(tuple(range(observations)), tuple(range(actions)))

    @property
    def observations(self) -> int:
        return sum(source >= 0 for source in self.inputs)

    def data(self) -> dict[str, Any]:
        """Returns the fields that a saved controller records."""
        return {"inputs": self.inputs, "outputs": self.outputs, "normalisation": self.normalisation}


def generalist_wirings(shapes: list[tuple[int, int]], separate: bool) -> list[Wiring]:
    """Returns a wiring for each game's (observations, actions), such that one network serves them all.

    With `separate`, each game has inputs and outputs of its own. Otherwise the games share them, and one more input per
    game tells which is being played.
    """
    widths = [observations for observations, _ in shapes]
    wirings = []
    for game, (observations, actions) in enumerate(shapes):
        first_input = sum(widths[:game]) if separate else 0
        first_output = sum(count for _, count in shapes[:game]) if separate else 0
        inputs = [ZERO] * (sum(widths) if separate else max(widths))
        inputs[first_input : first_input + observations] = range(observations)
        if not separate:
            inputs += [ONE if other == game else ZERO for other in range(len(shapes))]
        wirings.append(Wiring(tuple(inputs), tuple(range(first_output, first_output + actions))))
    return wirings
