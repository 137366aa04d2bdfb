import numpy as np
import pytest

import neuroevo
from tests.support import history, small


def test_a_callback_sees_genomes_metrics_species_and_parents():
    seen = []
    neuroevo.run(small("pong"), on_generation=seen.append)
    before, last = seen[-2:]
    assert [len(genome.nodes) for genome in last.genomes["pong"]] == last.metrics["pong"]["nodes"].tolist()
    assert last.fitness["pong"] == pytest.approx(
        sum(weight * last.metrics["pong"][name] for name, weight in {"won": 5, "lost": -0.5, "returns": 0.5}.items())
    )
    born = ~np.isin(last.keys["pong"], before.keys["pong"])
    assert set(last.parents["pong"][born].ravel()) <= set(before.keys["pong"])
    assert len(set(last.species["pong"])) == history("populations/run")[-1]["species"]
