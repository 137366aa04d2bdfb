"""Each release's public interface, in the interface.json of its samples. Later releases may only add to it."""

import dataclasses
import inspect
import json

import gymnasium
import numpy as np
import pytest
import typer

import neuroevo
import neuroevo.gym
import neuroevo.kernels
from neuroevo.cli.commands import app
from neuroevo.settings.yaml_file import read_yaml
from tests.support import SAMPLES, small

PINNED = [SAMPLES / version / "interface.json" for version in ("version-1", "version-2")]
REMOVED_FLAGS = (
    "method",
    "adapts_steps",
    "fixed_params",
    "sizes_its_population",
    "chooses_episodes",
    "prefers_newest",
    "uses_neat_section",
)
"""`Algorithm` no longer has these. tests/algorithms/test_own_state.py shows that a subclass can still set them."""
REQUIRED = "required"


def signature(function):
    """Each parameter's position, if it can be passed by one, and its default."""
    return {
        name: {
            "position": position if one.kind is one.POSITIONAL_OR_KEYWORD else one.kind.name,
            "default": REQUIRED if one.default is one.empty else repr(one.default),
        }
        for position, (name, one) in enumerate(inspect.signature(function).parameters.items())
    }


def members(thing):
    """An object's or a class's public attributes, with the signatures of its methods."""
    names = {*dir(thing), *(name for kind in getattr(thing, "__mro__", ()) for name in inspect.get_annotations(kind))}
    inherited = {*dir(tuple), *dir(Exception), *dir(neuroevo.Settings.__base__)}
    found = {name: getattr(thing, name, None) for name in sorted(names - inherited) if not name.startswith("_")}
    described = {
        name: signature(value) if inspect.isfunction(value) or inspect.ismethod(value) else {}
        for name, value in found.items()
    }
    if inspect.isclass(thing) and (dataclasses.is_dataclass(thing) or "__init__" in vars(thing)):
        described["__init__"] = signature(thing.__init__) if thing is not neuroevo.Task else {}
    return described


def names():
    public = {name: getattr(neuroevo, name) for name in neuroevo.__all__}
    return {
        "neuroevo": {name: members(one) if inspect.isclass(one) else signature(one) for name, one in public.items()},
        "kernels": {name: {} for name in neuroevo.kernels.__all__},
        "environments": {name: {} for name in gymnasium.registry if name.startswith("neuroevo/")},
    }


def commands():
    return {
        name: {
            flag if flag.startswith("-") else f"argument {position}": {"default": REQUIRED if one.required else None}
            for position, one in enumerate(command.params)
            for flag in one.opts
        }
        for name, command in typer.main.get_command(app).commands.items()
    }


def config():
    """Every key with its default, as a run's folder spells them out."""
    folder = neuroevo.run({"scenarios": ["xor"]}, on_generation=lambda _: True).folder
    games = {
        one.name: {
            "id": one.id,
            "params": {key: default for key, (default, _) in one.params.items()},
            **{key: dict.fromkeys(getattr(one, key)) for key in ("metrics", "scripted")},
            **{key: getattr(one, key) for key in ("observations", "actions")},
        }
        for one in neuroevo.list_scenarios()
    }
    return {"config": read_yaml(folder / "config.yaml"), "games": games}


def returned():
    seen, given = [], []

    class Spy(neuroevo.Comparator):
        def train(self, task):
            given.append(task)
            task.submit(network)

    globals()["Spy"], network = Spy, neuroevo.layered([3, 1], np.ones((1, 4)))
    tiny = small("gunner", generations=1, seeds=1, comparators=[f"{__name__}:Spy"])
    result, comparison = neuroevo.run(tiny, on_generation=seen.append), neuroevo.compare(tiny)
    sweep, evaluation = neuroevo.sweep(tiny, vary={"population": [4]}), result.scores["gunner"][0]
    objects = {
        "run": result,
        "generation": seen[0],
        "evaluation": evaluation,
        "interval": evaluation.metrics["hit"],
        "comparison": comparison,
        "method": comparison.results[0],
        "overall": comparison.overall[0],
        "table": comparison.tables()[0],
        "sweep": sweep,
        "sweep row": sweep.rows[0],
        "finding": neuroevo.check("xor")[0],
        "scenario": neuroevo.list_scenarios("xor")[0],
        "imported": neuroevo.import_neat(SAMPLES / "neat-config"),
        "controller": neuroevo.load(result.champions["gunner"]),
        "networks": network,
    }
    described = {name: members(one) for name, one in objects.items()}
    return described | {"task": {name: hasattr(given[0], name) for name in members(neuroevo.Task)}}


def breaks(then, now, place=""):
    if not (isinstance(then, dict) and isinstance(now, dict)):
        has_gained_a_default = then == REQUIRED and place.endswith(".default")
        return [] if then == now or has_gained_a_default else [f"{place} was {then}, and is {now}"]
    found = [f"{place}.{key} is gone" for key in then.keys() - now.keys()]
    found += [
        f"{place}.{key} is new, and required"
        for key in now.keys() - then.keys()
        if isinstance(now[key], dict) and now[key].get("default") == REQUIRED
    ]
    return found + [one for key in then.keys() & now.keys() for one in breaks(then[key], now[key], f"{place}.{key}")]


@pytest.mark.parametrize("describe", [names, commands, config, returned])
def test_what_the_releases_offered_is_still_there(describe):
    now = json.loads(json.dumps(describe()))
    allowed = {f".neuroevo.Algorithm.{flag} is gone" for flag in REMOVED_FLAGS}
    for pinned in PINNED:
        found = set(breaks(json.loads(pinned.read_text())[describe.__name__], now)) - allowed
        # Tables have a new version. `version: 1` gives the old one, as the stored samples show.
        assert {one for one in found if not one.startswith(".games.dataset.id was dataset-v1")} == set()


def test_a_break_is_noticed_and_an_addition_is_not():
    then = signature(lambda a, b=1: None)
    assert not breaks(then, signature(lambda a, b=1, c=2: None))
    for changed in (lambda a: None, lambda a, b=2: None, lambda a, c=0, b=1: None, lambda a, b=1, *, c: None):
        assert breaks(then, signature(changed))


@pytest.mark.parametrize(
    ("name", "settings"),
    {
        "scripted": {"teacher": "neat"},
        "constant": {"layers": [], "population": 4, "spread": 1, "rate": 0.3, "power": 0.5},
        "random": {"layers": [2], "population": 4, "spread": 1},
        "mutation": {"layers": [2], "population": 4, "spread": 1, "rate": 0.3, "power": 0.5},
        "cmaes": {"layers": [2], "population": 4, "spread": 1},
        "lookup": {"teacher": "scripted:direct", "episodes": 2, "rows": 20, "rounds": 1, "size": 8},
        "backprop": {
            "episodes": 2,
            "rows": 20,
            "rounds": 0,
            "layers": [2],
            "tolerance": 1,
            "epochs": 2,
            "dataset": None,
        },
    }.items(),
)
def test_each_comparator_takes_its_keys(name, settings):
    config = small("gunner", generations=1, seeds=1, comparators={name: settings})
    assert neuroevo.sweep(config, vary={"controller": [name]}).rows[0].episodes > 0
