import os
import re
import resource
from pathlib import Path

import pytest

from tests.support import command, limited, sample, small, write_config

WIDE = {"params": {"num_inputs": 784, "num_outputs": 10}, "fitness": sample("eval_genome")}


@pytest.mark.parametrize(
    ("verb", "config"),
    [
        ("run", {"scenarios": {"eval-genome": WIDE}, "population": 2500}),
        ("compare", small("pong", comparators={"cmaes": {"layers": [200, 200], "covariance": "full"}})),
    ],
)
def test_what_cannot_fit_in_memory_is_refused_before_any_work(verb, config):
    single = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    result = command(verb, write_config(config), env=single, **limited(resource.RLIMIT_AS, 3 * 2**30))
    assert (result.returncode, "resume" in result.stderr) == (2, False)
    assert re.search(r"needs about [\d,.]+ GB of memory", result.stderr)
    assert [path.name for path in Path().iterdir()] == ["config.yaml"]
