"""The kinds of network, by name."""

from neuroevo.networks.kinds.ctrnn import Ctrnn
from neuroevo.networks.kinds.feed_forward import FeedForward
from neuroevo.networks.kinds.kind import Kind
from neuroevo.networks.kinds.plastic import Plastic
from neuroevo.networks.kinds.recurrent import Recurrent
from neuroevo.networks.kinds.recurrent_layers import RecurrentLayers
from neuroevo.networks.kinds.spiking import Spiking

KINDS: dict[str, type[Kind]] = {
    "feed-forward": FeedForward,
    "recurrent": Recurrent,
    "ctrnn": Ctrnn,
    "plastic": Plastic,
    "spiking": Spiking,
}
"""Those that `network` can name."""

STORED_KINDS = KINDS | {"recurrent-layers": RecurrentLayers}
"""Those that a saved controller can name."""


def spelled_in_neat(recurrent: bool, time_step: float | None = None) -> Kind:
    """Returns the kind that the `neat` section's keys mean, or a saved controller's if it names no kind."""
    if time_step:
        return Ctrnn(time_step=time_step)
    return Recurrent() if recurrent else FeedForward()
