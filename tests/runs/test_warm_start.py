import json

import numpy as np
import pytest

import neuroevo
from tests.support import FEW, history, small


@pytest.mark.parametrize("source", ["champions/intercept.json", "."])
def test_a_warm_start_begins_no_lower_than_its_source_and_survives_add_node(source):
    config, before, after = small("intercept", fixed_episodes=True, generations=15), [], []
    champion = neuroevo.run(config, out="earlier", on_generation=before.append).champions["intercept"]
    born = json.loads(champion.read_text())["origin"]["generation"]
    config |= {"warm_start": f"earlier/{source}", "neat": {"node_add_prob": 1}}
    assert neuroevo.run(config, out="later", on_generation=after.append).generations == 15
    first = after[0].fitness["intercept"]
    assert first[0] in np.sort(before[born].fitness["intercept"])[-2:]
    assert first.max() >= (before[-1].fitness["intercept"].max() if source == "." else first[0])
    assert history("later")[-1]["nodes"] > history("earlier")[-1]["nodes"] + 3


def test_a_warm_start_can_change_the_course_and_add_inputs():
    earlier = neuroevo.run(small("herding", generations=1, population=4), out="one")
    later = small(
        scenarios={"herding": FEW | {"params": {"course": 2, "feelers": 3}}},
        generations=1,
        population=4,
        warm_start="one",
    )
    assert len(neuroevo.load(neuroevo.run(later, out="two").champions["herding"]).observations) == 8
    with pytest.raises(neuroevo.InputError, match="but pong maps"):
        neuroevo.run(small("pong", warm_start=str(earlier.champions["herding"])))


def test_fitness_sees_size_and_a_warm_start_takes_genome_objects():
    config = small(scenarios={"pong": FEW | {"fitness": lambda metrics: metrics["nodes"] - 0.01 * metrics["links"]}})
    winner, _ = neuroevo.load_genome(neuroevo.run(config, out="first").champions["pong"])
    assert len(winner.nodes) > 3
    neuroevo.run(config | {"warm_start": [winner], "generations": 1}, out="second")
    assert history("second")[0]["best"] >= history("first")[-1]["validation"]
    assert neuroevo.resume("second", settings={"generations": 2}).generations == 2


class Barometer(neuroevo.PythonScenario):
    """Its readings are near 1000, where a network that does not normalise them can only answer -1 or 1."""

    observations = ["pressure"]
    actions = ["answer"]
    metrics = ["closeness"]
    LAST_READING = 1005
    WANTED = 0.3

    def play(self, act, rng):
        act([rng.uniform(980, 1020)])
        return {"closeness": -abs(act([self.LAST_READING])[0] - self.WANTED)}


@pytest.mark.parametrize("source", ["champions/barometer.json", "."])
def test_a_warm_starts_networks_see_observations_normalised_as_before(source):
    entry = FEW | {"use": f"{__name__}:Barometer", "normalise": True}
    config = small(scenarios={"barometer": entry}, engine={"backend": "threads", "workers": 1})
    champion = neuroevo.load(neuroevo.run(config, out="earlier").champions["barometer"])
    closeness = -abs(champion([Barometer.LAST_READING])[0] - Barometer.WANTED)
    assert closeness > -0.2

    seen = []
    neuroevo.run(config | {"warm_start": f"earlier/{source}", "generations": 1}, out="later", on_generation=seen.append)
    assert seen[0].fitness["barometer"][0] == pytest.approx(closeness, abs=1e-6)
