"""Settings that an earlier release misread or ignored. A run of that release goes on as it was played."""

import logging
from typing import Any

from neuroevo.config.experiment import Experiment
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.networks.dense import RESPONSE
from neuroevo.networks.encodings import Direct, Layered
from neuroevo.runs.best import best_in
from neuroevo.scenarios.registry import GYM_PREFIX

log = logging.getLogger(__name__)
State = dict[str, Any]
TANH_LAYERS = {"feed_forward": True, "time_step": None, "activation_default": "tanh", "output_activation": None}


def as_it_was_played(checkpoint: State, experiment: Experiment) -> dict[str, Any]:
    """The changes that make the checkpoint's config say what was really played. Each is logged."""
    changes: dict[str, Any] = {}
    if checkpoint["version"] < 3:
        changes |= masks_that_were_ignored(checkpoint["config"], experiment.data)
    if checkpoint["version"] == 1:
        changes |= words_that_were_true(checkpoint["config"], experiment.data)
    if checkpoint["version"] == 2:
        for spec in experiment.populations:
            state = checkpoint["populations"].get(spec.name)
            if state and _ignored_its_network(spec, state):
                log.warning(
                    "The release that began this run gave %s feed-forward tanh layers, whatever the `neat` section "
                    "said. %s goes on with those.",
                    spec.algorithm.name,
                    spec.name,
                )
                place = "neat" if len(experiment.populations) == 1 else f"scenarios.{spec.name}.neat"
                changes |= _tanh_layers_at(place, spec)
    return changes


def _tanh_layers_at(place: str, spec: PopulationSpec) -> dict[str, Any]:
    problem = spec.problems[0]
    changes = {}
    for key, value in TANH_LAYERS.items():
        # A scenario's own key would hide the shared one.
        section = f"scenarios.{problem.label}.neat" if key in problem.settings.neat else place
        changes[f"{section}.{key}"] = value
    return changes


def _ignored_its_network(spec: PopulationSpec, state: State) -> bool:
    """Whether the state holds weights of tanh layers, where the config now leads to another network."""
    algorithm = spec.build(seed=0)
    encoding = algorithm.encoding
    if isinstance(encoding, Direct) or state["algorithm"].get("template"):
        return False
    if isinstance(encoding, Layered) and encoding.linear_output == algorithm.setup.linear_outputs:
        return False
    # A user's algorithm may have proposed genomes instead of weights, and then its champion is no such network.
    for entry in best_in(state)[:1]:
        network = entry.saved.network
        assert network
        kinds = {(node.activation, node.response) for node in network.nodes}
        return not network.recurrent and kinds <= {("tanh", RESPONSE), ("identity", 1)}
    return True


def words_that_were_true(stored: State, resolved: State) -> dict[str, bool]:
    """Release 1 passed `no` to a Gymnasium environment as text, which is true. Such a run goes on as it was played.

    Returns the changes to the config that bring this about.
    """
    changes = {}
    for label, entry in stored["scenarios"].items():
        if not entry["use"].startswith(GYM_PREFIX) or label not in resolved["scenarios"]:
            continue
        for name, word in entry["params"].items():
            if isinstance(word, str) and isinstance(resolved["scenarios"][label]["params"].get(name), bool):
                key = f"scenarios.{label}.params.{name}"
                log.warning(
                    "%s reached the environment as the text '%s', which is true. This run goes on with true.", key, word
                )
                changes[key] = True
    return changes


def masks_that_were_ignored(stored: State, resolved: State) -> dict[str, bool]:
    """Releases 1 and 2 knew nothing of action masks. Returns the changes with which such a run goes on without them."""
    changes = {}
    for label, entry in stored["scenarios"].items():
        obeys_masks = resolved["scenarios"].get(label, {}).get("action_mask")
        if "action_mask" in entry or obeys_masks is None:
            continue
        if obeys_masks:
            log.warning("%s began before action masks were obeyed, so it goes on with `action_mask: false`.", label)
        changes[f"scenarios.{label}.action_mask"] = False
    return changes
