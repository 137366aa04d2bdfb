"""What a run's page needs to let its reader move a champion's inputs. The page runs the exported JavaScript."""

import base64
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from neuroevo.errors import InputError
from neuroevo.exports.description import Description, conversion_for, describe
from neuroevo.exports.javascript import javascript_module
from neuroevo.exports.ports import CannotHold
from neuroevo.networks.layered import parameter_count
from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import ONE
from neuroevo.reporting.network_drawing import delayed_links
from neuroevo.reporting.network_layout import lay_out
from neuroevo.storage.saved_controller import SavedController

MOST_LINKS = 100_000
MOST_INPUTS = 1000
"""Beyond these, the module would swell the page."""
MOST_LINKS_DRAWN = 1500
MOST_ROWS_DRAWN = 40


def panel(saved: SavedController, label: str) -> dict[str, Any]:
    """Returns the values for panel.html. Where there can be no panel, they are just the reason, as `absent`."""
    binding = saved.scenarios[label]
    if saved.network is None:
        return {"absent": "The champion is no network."}
    links = parameter_count(saved.substrate.substrate().sizes) if saved.substrate else len(saved.network.links)
    if links > MOST_LINKS or len(binding.observations) > MOST_INPUTS:
        return {"absent": "The champion is too large to try on this page."}
    try:
        saved.refuse_irreproducible("The champion")
    except InputError as error:
        return {"absent": str(error)}

    try:
        conversion = conversion_for(binding, binding.interface or {})
    except CannotHold:
        conversion = None
    network = saved.controller(label).networks()
    assert network
    controller = describe(saved, label, conversion)
    module = base64.b64encode(javascript_module(controller).encode()).decode()
    return {
        "module": f"data:text/javascript;base64,{module}",
        "is_the_export": conversion is not None,
        "remembers": bool(controller.step.states),
        "data": {
            "observations": list(map(asdict, controller.observations)),
            "actions": list(map(asdict, controller.actions)),
            "names": _node_names(network, binding.observations, binding.actions),
            "diagram": _diagram(controller, network),
        },
    }


def _node_names(network: Networks, observations: list[str], actions: list[str]) -> dict[int, str]:
    names = {-1 - index: name for index, name in enumerate(observations)}
    names |= dict(zip(network.own_outputs, network.kind.own_outputs, strict=True))
    return names | dict(zip(network.wiring.outputs, actions, strict=True))


def _diagram(controller: Description, network: Networks) -> dict[str, Any] | None:
    """Returns the nodes' places and the links' routes, or None if they are too many to tell apart."""
    nodes = controller.step.nodes
    weights = _weights(network, nodes)
    if len(weights) > MOST_LINKS_DRAWN:
        return None
    inputs = [key for key in nodes if key < 0]
    outputs = [key for key in (*network.wiring.outputs, *network.own_outputs) if key in nodes]
    hidden = [key for key in nodes if key >= 0 and key not in outputs]
    if not outputs:
        return None
    layout = lay_out(inputs, hidden, outputs, list(weights), delayed_links(network.genes))
    if layout.rows > MOST_ROWS_DRAWN:
        return None
    links = [{"points": _rounded(points), "weight": weights[link]} for link, points in layout.routes.items()]
    return {"places": layout.places, "links": links, "rows": layout.rows}


def _weights(network: Networks, nodes: Mapping[int, object]) -> dict[tuple[int, int], float]:
    """Returns the weight of each link between these nodes, among which an input has its observation's key."""
    weights = {}
    for source, target, weight, enabled in network.genes.links[["source", "target", "weight", "enabled"]].tolist():
        if source < 0:
            observation = network.wiring.inputs[-1 - source]
            if observation <= ONE:  # A generalist's constant.
                continue
            source = -1 - observation
        if enabled and weight and source in nodes and target in nodes:
            weights[source, target] = weight
    return weights


def _rounded(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    return [(round(x, 3), round(y, 3)) for x, y in points]
