"""What these tests share."""

from pathlib import Path

import numpy as np

import neuroevo
from neuroevo.config.experiment import prepare
from neuroevo.config.raw_config import read_config
from tests.support import play

OWN = Path(__file__).with_name("environments.py")
COUNTER = f"gym:{OWN}:Counter-v0"
DOORS = f"gym:{OWN}:Doors-v0"


def config_of(use, **entry):
    entry = {"use": use, "episodes": 1, "validation_episodes": 2, "test_episodes": 3} | entry
    return {"scenarios": {"env": entry}, "population": 8, "generations": 3, "page": False}


def scenario_of(use, **entry):
    (problem,) = prepare(read_config(config_of(use, **entry))).problems
    return problem.scenario


def metrics_with(scenario, *outputs):
    """One episode's metrics, for a network that always gives these outputs."""
    inputs = len(scenario.observations)
    weights = np.array([[0] * (inputs * len(outputs)) + list(outputs)], float)
    network = neuroevo.layered([inputs, len(outputs)], weights, linear_output=True).networks()
    return {name: values[0] for name, values in play(scenario, network, 1).items()}
