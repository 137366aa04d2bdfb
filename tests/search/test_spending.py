"""Budgets in episodes, steps and seconds."""

import json
from itertools import pairwise

import pytest
from numba.core.compiler_lock import global_compiler_lock

import neuroevo
from neuroevo import clock
from neuroevo.config.experiment import prepare
from neuroevo.config.raw_config import read_config
from neuroevo.storage.run_folder import RunFolder
from neuroevo.studies.finished_run import identity_of
from neuroevo.studies.trial import TrialStore
from tests.support import history, promised

CARTPOLE = {
    "scenarios": {"cartpole": {"episodes": 2, "validation_episodes": 4, "test_episodes": 8}},
    "algorithm": "cmaes",
    "population": 10,
    "page": False,
    "seeds": 1,
    "engine": {"workers": 1},
}
COMPILING_SECONDS = 1000


class Time:
    """Stands in for the system's clock, so that no test depends on the machine's speed."""

    seconds = 0.0


@pytest.fixture
def false_time(monkeypatch):
    monkeypatch.setattr(Time, "seconds", 0.0)
    monkeypatch.setattr(clock, "perf_counter", lambda: Time.seconds)
    # The real pauses of earlier tests would add a fraction to every reading, and so round whole seconds.
    monkeypatch.setattr(clock._pauses(), "finished_seconds", 0.0)


class Slow(neuroevo.Algorithm):
    """Takes a second for each generation, and compiles for long in its first."""

    def start(self):
        self.is_compiled = False

    def ask(self):
        if not self.is_compiled:
            with global_compiler_lock:
                Time.seconds += COMPILING_SECONDS
            self.is_compiled = True
        return self.rng.normal(size=(self.population, self.dimensions))

    def tell(self, scores):
        Time.seconds += 1
        self.told = {"progress": -1 if scores.progress is None else scores.progress, "steps": scores.steps}

    def statistics(self):
        budget = self.setup.budget
        return self.told | ({budget.unit + " in all": budget.amount} if budget else {})


class Patient(neuroevo.Comparator):
    def train(self, task):
        with global_compiler_lock:
            Time.seconds += COMPILING_SECONDS
        while task.affords(10) and task.progress < 0.5:
            networks = neuroevo.layered([4, 1], task.rng.normal(size=(10, 5)))
            task.fitness(networks)
            Time.seconds += 1
            task.submit(networks.take([0]))


class Pupil(neuroevo.Comparator):
    class Params(neuroevo.Settings):
        teacher: str = "scripted"

    def train(self, task):
        task.demonstrations(episodes=3, rows=10)
        task.submit(task.teacher)


def prepared(**config):
    return prepare(read_config(config))


def trials_in(folder):
    store = TrialStore(folder)
    names = [file.name.removesuffix(".result.json") for file in store.path.glob("*.result.json")]
    return {name.split("-")[1]: store.read(name) for name in names}


def test_episodes_are_stored_as_a_plain_number_however_they_are_given():
    plain, spelled = (prepared(**CARTPOLE, budget=budget) for budget in (500, {"episodes": 500}))
    assert json.dumps(spelled.data["budget"]) == "500"
    assert identity_of(plain) == identity_of(spelled)


@pytest.mark.parametrize(
    ("budget", "message"),
    [
        ({"steps": 1000, "seconds": 5}, "budget: give one of"),
        ({}, "budget: give one of"),
        ({"step": 1000}, "budget.step: unknown key.*steps"),
        ({"steps": 0.5}, "budget.steps: must be a valid integer"),
        (0, "budget: must be greater"),
        (True, "budget: expected a number"),
        (27, "takes 28 episodes.* more than 27 episodes"),
        ({"steps": 27}, "takes 28 episodes.* more than 27 steps"),
    ],
)
def test_a_bad_budget_is_refused(budget, message):
    with pytest.raises(neuroevo.InputError, match=message):
        neuroevo.run(CARTPOLE | {"budget": budget})


def test_a_fitness_function_has_no_steps():
    scenarios = {"eval-genome": {"params": {"num_inputs": 1, "num_outputs": 1}}}
    with pytest.raises(neuroevo.InputError, match="only episodes or seconds"):
        neuroevo.run({"scenarios": scenarios, "budget": {"steps": 10**6}}, eval_genome=lambda genome, config: 0)


@pytest.mark.parametrize("budget", [{"steps": 50}, {"seconds": 0.5}])
def test_a_budget_that_the_first_generation_exceeds_is_named(budget, false_time, caplog):
    result = neuroevo.run(CARTPOLE | {"algorithm": Slow, "budget": budget})
    assert (result.generations, result.stopped_by) == (1, "budget")
    assert f"{next(iter(budget))} is too small" in caplog.text


def test_steps_are_spent_but_not_exceeded_and_a_resume_can_raise_them():
    stopped = neuroevo.run(CARTPOLE | {"budget": {"steps": 60_000}}, out="stopped")
    assert stopped.stopped_by == "budget"
    neuroevo.resume("stopped", settings={"budget.steps": 300_000})
    neuroevo.run(CARTPOLE | {"budget": {"steps": 300_000}}, out="whole")
    assert promised("stopped") == promised("whole")
    longest_generation = (10 * 2 + 2 * 4) * 500
    assert 300_000 - longest_generation < history("whole")[-1]["steps"] <= 300_000


def test_validation_takes_a_small_share_of_steps_where_champions_last_far_longer_than_the_rest(false_time):
    told = []
    config = CARTPOLE | {"scenarios": ["cartpole"], "algorithm": Slow, "budget": {"steps": 2_000_000}}
    result = neuroevo.run(config, on_generation=lambda one: told.append(one.statistics["cartpole"]))
    steps = history(result.folder)[-1]["steps"]
    assert 0.88 < sum(one["steps"] for one in told) / steps < 0.98
    assert told[0]["progress"] == told[0]["steps"] / 2_000_000
    assert all(first["progress"] < second["progress"] for first, second in pairwise(told))
    assert told[-1]["progress"] > 0.95
    assert told[0]["steps in all"] == 2_000_000


def test_generations_alone_give_an_algorithm_no_progress(false_time):
    told = []
    neuroevo.run(CARTPOLE | {"algorithm": Slow, "generations": 2}, on_generation=told.append)
    assert [one.statistics["cartpole"]["progress"] for one in told] == [-1, -1]
    assert [one.progress for one in told] == [0.5, 1]


@pytest.mark.parametrize(
    ("scenario", "budget", "episodes"),
    [
        ("pong", 1_500_000, 4000),
        ("pong", {"steps": 3 * 10**9}, 2777),
        ("pong", {"steps": 10**7}, 13),
        ("pong", {"steps": 10**5}, 5),
        ("pong", {"seconds": 600}, 1111),
        ("pong", {"seconds": 1}, 200),
        ("gym:Acrobot-v1", {"steps": 10**6}, 10),
        ("xor", {"steps": 10**9}, 1),
    ],
)
def test_a_validation_is_sized_by_the_budget(scenario, budget, episodes):
    (problem,) = prepared(scenarios=[scenario], algorithm="neat-cma", budget=budget).problems
    assert problem.settings.validation_episodes == episodes


def test_seconds_leave_out_compiling_and_carry_on_across_a_resume(false_time):
    config = CARTPOLE | {"algorithm": Slow}
    assert neuroevo.run(config | {"budget": {"seconds": 4.5}}, out="run").generations == 5
    assert neuroevo.resume("run", settings={"budget": {"seconds": 7.5}}).generations == 8
    assert sum(row["seconds"] for row in RunFolder.open("run").timing.read()) == 8

    assert neuroevo.run(config | {"time_limit": 3}, out="capped").generations == 3
    assert neuroevo.resume("capped", settings={"time_limit": None, "budget.seconds": 5.5}).generations == 6


def test_each_population_has_its_own_seconds(false_time):
    scenarios = {label: {"use": "cartpole", **CARTPOLE["scenarios"]["cartpole"]} for label in ("one", "other")}
    result = neuroevo.run(CARTPOLE | {"scenarios": scenarios, "algorithm": Slow, "budget": {"seconds": 2.5}})
    assert result.generations == 3


def test_no_trial_is_charged_for_compiling_and_each_curve_has_every_unit(false_time, without_report):
    comparators = {"search": {"use": Slow}, "own": {"use": Patient}}
    config = CARTPOLE | {"algorithm": Slow, "budget": {"seconds": 5.5}, "comparators": comparators}
    trials = trials_in(neuroevo.compare(config).folder)
    assert {name: trial.seconds for name, trial in trials.items()} == {"Slow": 6, "search": 6, "own": 3}
    for trial in trials.values():
        for unit in ("episodes", "steps", "seconds"):
            curve = trial.curve_against(unit)
            assert len(curve) == len(trial.curve)
            assert 0 < curve[0][0] < curve[-1][0] == getattr(trial, unit)


def test_rivals_get_the_same_steps_and_one_that_cannot_keep_to_them_is_marked(without_report):
    comparators = {"mutation": {}, "random": {"population": 5000}}
    comparison = neuroevo.compare(CARTPOLE | {"budget": {"steps": 100_000}, "comparators": comparators})
    trials = trials_in(comparison.folder)
    printed = str(comparison.tables()[0])
    assert "On equal steps: each search gets 100,000" in printed
    assert f"{trials['mutation'].steps:,}" in printed
    assert 85_000 < trials["cmaes"].steps <= 100_000
    assert 85_000 < trials["mutation"].steps <= 100_000
    assert "times the budget" in trials["random"].remark
    assert not trials["mutation"].remark


def test_a_teachers_steps_are_counted(without_report):
    config = {"scenarios": {"gunner": {"params": {"shots": 5}, "validation_episodes": 4, "test_episodes": 8}}}
    config = CARTPOLE | config | {"generations": 1, "comparators": {"pupil": {"use": Pupil}}}
    pupil = trials_in(neuroevo.compare(config).folder)["pupil"]
    assert (pupil.episodes, pupil.steps) == (3 + 4, (3 + 4) * 5)


def test_tuning_keeps_a_budget_of_steps():
    config = CARTPOLE | {"budget": {"steps": 20_000}}
    tuning = neuroevo.tune(config, trials=2)
    assert read_config(tuning.config).data["budget"] == {"steps": 20_000}
    with pytest.raises(neuroevo.InputError, match="changes what is measured or spent"):
        neuroevo.tune(config | {"tune": {"budget.steps": [10_000, 20_000]}}, trials=2)
