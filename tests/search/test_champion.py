import numpy as np
import pytest

import neuroevo
from tests.search import witnesses
from tests.support import FEW, history, promised, small


def test_of_equals_the_earlier_stays_champion():
    search = neuroevo.Search(2, 1, "random", population=5)
    outputs = []
    for _ in range(3):
        search.ask()
        search.tell(np.ones(5))
        outputs.append(search.best([0.1, 0.2])[0])
    assert len(set(outputs)) == 1


def test_test_episodes_decide_nothing_and_validation_episodes_only_the_champion():
    def run(name, **changes):
        return neuroevo.run(small(scenarios={"cartpole": FEW | {"normalise": True} | changes}), out=name).folder

    first, more_tests, more_checks = run("a"), run("b", test_episodes=7), run("c", validation_episodes=5)
    assert promised(first) == promised(more_tests)
    assert [row["mean"] for row in history(first)] == [row["mean"] for row in history(more_checks)]


@pytest.mark.parametrize("budget", [700, 900, 1100])
def test_the_last_validation_is_within_the_budget(budget):
    config = small(scenarios={"cartpole": FEW | {"validation_episodes": 200}}, candidates=1, generations=99)
    assert budget - 280 < history(neuroevo.run(config | {"budget": budget}).folder)[-1]["episodes"] <= budget


@pytest.mark.parametrize(("distance", "stopped_by"), [(1000, "target"), (0.001, "generations")])
def test_where_lower_is_better_a_target_is_a_ceiling(distance, stopped_by):
    config = small(scenarios=["boxes"], encoding="hyperneat", generations=2, target={"error": distance})
    assert neuroevo.run(config).stopped_by == stopped_by


def noisy_search(generations, **settings):
    entry = {"episodes": "auto", "validation_episodes": 4000, "test_episodes": 2}
    algorithm = {"use": "neat-cma", "population": 32}
    config = {"scenarios": {"intercept": entry}, "algorithm": algorithm, "generations": generations, "page": False}
    return neuroevo.run(config | settings, out=f"run-{generations}")


def test_what_a_search_learns_last_is_validated_and_a_resume_takes_that_back():
    """These validations are so large that they come only after 1, 2, 4, 8, 16 and 32 generations."""
    validated = noisy_search(8)
    longer = noisy_search(15)
    *_, before, last = history(longer.folder)
    assert before["validation"] == history(validated.folder)[-1]["validation"] < last["validation"]
    assert last["episodes"] - before["episodes"] > 4000
    champion = neuroevo.best(longer.folder)[0]
    assert (champion.generation, champion.validation) == (14, last["validation"])
    assert champion.save("best.json").read_bytes() == longer.champions["intercept"].read_bytes()

    finished = promised(longer.folder)
    assert promised(neuroevo.resume(longer.folder).folder) == finished
    neuroevo.resume(longer.folder, settings={"generations": 20})
    assert promised(longer.folder) == promised(noisy_search(20).folder)


def test_a_population_that_stopped_before_the_others_is_validated_and_resumed_too():
    scenarios = {"cartpole": FEW | {"episodes": 8}, "intercept": FEW | {"episodes": 2}}
    config = {"scenarios": scenarios, "algorithm": "cmaes", "page": False}
    stopped = neuroevo.run(config | {"budget": 2000}, out="stopped")
    for name in scenarios:
        *_, before, last = [row for row in history(stopped.folder) if row["scenario"] == name]
        assert 2000 >= last["episodes"] > before["episodes"] + 10 * scenarios[name]["episodes"]
    neuroevo.resume("stopped", settings={"budget": 3000})
    assert promised("stopped") == promised(neuroevo.run(config | {"budget": 3000}, out="whole").folder)


@pytest.mark.parametrize("algorithm", ["neat", "cmaes"])
def test_patience_ends_a_run_so_many_generations_after_its_champion(algorithm):
    config = {"scenarios": {"cartpole": FEW}, "algorithm": algorithm, "patience": 7, "page": False}
    whole = neuroevo.run(config, out="whole")
    assert whole.stopped_by == "patience"
    assert whole.generations - 1 == neuroevo.best("whole")[0].generation + 7

    neuroevo.run(config, out="stopped", on_generation=lambda one: one.number == whole.generations - 4)
    assert promised(neuroevo.resume("stopped").folder) == promised("whole")
    assert neuroevo.resume("whole").generations == whole.generations
    assert neuroevo.resume("whole", settings={"patience": 9}).generations >= whole.generations + 2


def test_a_new_stage_renews_patience():
    """This algorithm's first generation is its best."""
    stages = [{"until": {"generation": 3}}, {}]
    config = {
        "scenarios": {"game": {"use": f"{witnesses.__name__}:Outbid", "stages": stages, **FEW}},
        "algorithm": f"{witnesses.__name__}:Countdown",
        "population": 2,
        "engine": witnesses.IN_THIS_PROCESS,
        "patience": 4,
    }
    witnesses.diary = witnesses.Diary()
    assert neuroevo.run(config).generations == 3 + 4
