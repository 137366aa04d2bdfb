"""The keys of a `neat` section that its other keys leave with nothing to do."""

from collections.abc import Iterator

from neuroevo.algorithms.neat.keys import DISTANCE_KEYS
from neuroevo.algorithms.neat.settings import CHOICES, NUMBER_DEFAULTS, NUMBER_KEYS, NeatSettings


def idle_keys(neat: NeatSettings, is_warm: bool) -> Iterator[tuple[str, str]]:
    """Yields each such key with the reason, whether or not the user has set it."""
    for attribute in NUMBER_DEFAULTS:
        yield from _of_number(neat, attribute)
    for attribute in CHOICES:
        yield from _of_choice(neat, attribute)
    if not neat.time_step:
        for key in NUMBER_KEYS:
            yield f"time_constant_{key}", "only a CTRNN has time constants, so set `network: ctrnn`"
    if not neat.speciation:
        for key in DISTANCE_KEYS:
            yield key, "neat.speciation is false"
    if neat.selection:
        yield "survival_threshold", "neat.selection picks the parents"
    if is_warm:
        yield "num_hidden", "a warm start brings the first genomes"
        yield "initial_connection", "a warm start brings the first genomes"


def _of_number(neat: NeatSettings, attribute: str) -> Iterator[tuple[str, str]]:
    values = {key: getattr(neat, f"{attribute}_{key}") for key in NUMBER_KEYS}
    if not values["mutate_rate"]:
        yield f"{attribute}_mutate_power", f"neat.{attribute}_mutate_rate is 0"
    elif not values["mutate_power"]:
        yield f"{attribute}_mutate_rate", f"neat.{attribute}_mutate_power is 0"
    if not values["init_stdev"]:
        yield f"{attribute}_init_type", f"neat.{attribute}_init_stdev is 0"

    varies = values["init_stdev"] or (values["mutate_rate"] and values["mutate_power"])
    starts_within_bounds = values["min_value"] <= values["init_mean"] <= values["max_value"]
    # The strategies that search weights and biases vary them by other means.
    if not varies and starts_within_bounds and attribute not in ("weight", "bias"):
        for key in ("replace_rate", "min_value", "max_value"):
            yield f"{attribute}_{key}", f"every {attribute.replace('_', ' ')} stays at neat.{attribute}_init_mean"


def _of_choice(neat: NeatSettings, attribute: str) -> Iterator[tuple[str, str]]:
    if len(neat.options(attribute)) < 2:
        yield f"{attribute}_mutate_rate", f"neat.{attribute}_options has no other to draw"
    elif not getattr(neat, f"{attribute}_mutate_rate") and getattr(neat, f"{attribute}_default") != "random":
        yield f"{attribute}_options", f"neat.{attribute}_mutate_rate is 0, and the default is not `random`"
