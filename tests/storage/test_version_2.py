"""What release 2 stored must open in every later one. Never make these samples again: add new ones beside them.

The release wrote each run for four generations, in a folder named /tmp/samples. It then continued a copy to twelve:
`continued/` has the tables of that copy, and expected.json has all else that the release answered.
"""

import csv
import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import neuroevo
from tests.support import SAMPLES

VERSION_2 = SAMPLES / "version-2"
EXPECTED = json.loads((VERSION_2 / "expected.json").read_text())
RUNS = EXPECTED["runs"]
program = SimpleNamespace(**runpy.run_path(str(VERSION_2 / "program.py")))

STORED_GENERATIONS = 4
CONTINUED_GENERATIONS = 12
ON_EIGENVECTORS = ("cmaes", "neat-cma")
"""Their next generation follows from the checkpoint. Later ones rest on eigenvectors, which vary with the processor."""
IMPROVED = ("neat-cma",)
"""It asks for the next generation that it would have, and learns from it in another way."""
END_NOT_VALIDATED = (*ON_EIGENVECTORS, "neat-auto-episodes")
"""Release 2 could end these without a validation, so its last row and its last champion are not the right ones."""


def but_for_rounding(expected):
    """Something that equals the expected value, even where another processor has rounded its floats differently."""
    if isinstance(expected, dict):
        return {key: but_for_rounding(value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [but_for_rounding(value) for value in expected]
    if isinstance(expected, float):
        return pytest.approx(expected, rel=1e-6, abs=1e-9)
    return expected


def copy_of(name):
    return Path(shutil.copytree(VERSION_2 / name, name))


def rows_of(table, generations):
    with table.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if int(row["generation"]) < generations]
    return [{column: number_or_text(cell) for column, cell in row.items()} for row in rows]


def number_or_text(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def assert_continued_as_then(run, generations):
    """Compares the first generations of the run's tables with the release's. Columns and figures may be added."""
    continued = VERSION_2 / "continued" / run.name
    for table in ("history.csv", "statistics.csv"):
        theirs = rows_of(continued / table, generations)
        figures = {row.get("name") for row in theirs}
        ours = [row for row in rows_of(run / table, generations) if row.get("name") in figures]
        assert len(ours) == len(theirs), table
        for our_row, their_row in zip(ours, theirs, strict=True):
            assert {column: our_row[column] for column in their_row} == but_for_rounding(their_row)


def assert_champions_act(run, expected):
    for place, actions in expected.items():
        file, scenario = place.split(":")
        assert program.actions_of(run / "champions" / file, scenario) == but_for_rounding(actions)


@pytest.mark.parametrize("name", RUNS)
def test_a_runs_champions_give_the_actions_that_they_gave(name):
    assert_champions_act(VERSION_2 / name, RUNS[name]["actions"])


@pytest.mark.parametrize("name", RUNS)
def test_a_run_still_has_its_best_genomes_and_its_archive(name):
    run = copy_of(name)
    assert [[one.key, one.validation] for one in neuroevo.best(run)] == RUNS[name]["best"]
    if "archive" in RUNS[name]:
        assert [member.fitness for member in neuroevo.archive(run)] == RUNS[name]["archive"]


@pytest.mark.parametrize("name", RUNS)
def test_a_run_goes_on_as_release_2_took_it(name, caplog):
    run = copy_of(name)
    settings = {"generations": CONTINUED_GENERATIONS}
    if name == "own-algorithm":
        settings["algorithm.use"] = f"{VERSION_2 / 'program.py'}:Climber"
    if name == "table":
        shutil.copy(VERSION_2 / "fruit.csv", ".")  # The table has moved along with the run.

    assert neuroevo.resume(run, settings=settings).generations == CONTINUED_GENERATIONS

    assert caplog.text.count("has been improved") == (name in IMPROVED)
    if name in IMPROVED:
        assert_continued_as_then(run, STORED_GENERATIONS)
    elif name in ON_EIGENVECTORS:
        assert_continued_as_then(run, STORED_GENERATIONS + 1)
    elif name in END_NOT_VALIDATED:
        assert_continued_as_then(run, CONTINUED_GENERATIONS - 1)
    else:
        assert_continued_as_then(run, CONTINUED_GENERATIONS)
        assert_champions_act(run, RUNS[name]["continued_actions"])


@pytest.mark.parametrize(("name", "panel"), [("self-play", "who beats whom"), ("map-elites-single", "the archive")])
def test_a_run_is_plotted(name, panel):
    assert panel in neuroevo.plot(copy_of(name), out="plot.svg").read_text()


@pytest.mark.parametrize("name", EXPECTED["searches"])
def test_a_saved_search_goes_on_as_release_2_took_it(name):
    expected = EXPECTED["searches"][name]
    search = neuroevo.Search.load(VERSION_2 / "searches" / f"{name}.npz")
    assert search.generation == STORED_GENERATIONS
    assert search.best_fitness == expected["best_fitness"]
    assert [search.best(row)[0] for row in program.XOR_ROWS] == but_for_rounding(expected["best_outputs"])

    generations = 1 if name in ON_EIGENVECTORS else 4
    assert program.advance(search, generations) == but_for_rounding(expected["continued"])


def test_a_run_whose_kind_of_network_was_ignored_goes_on_with_the_layers_that_it_had(caplog):
    run = copy_of("ignored-network")
    neuroevo.resume(run, settings={"generations": 6})
    neuroevo.resume(run, settings={"generations": CONTINUED_GENERATIONS})
    assert caplog.text.count("goes on with those") == 2  # Once for each population.

    counts = {"episodes": 2, "validation_episodes": 4, "test_episodes": 2}
    config = {"scenarios": {"intercept": counts, "cartpole": counts}, "algorithm": {"use": "mutation", "layers": [2]}}
    plain = neuroevo.run(config | {"population": 6, "generations": CONTINUED_GENERATIONS}).folder
    expected = rows_of(plain / "history.csv", CONTINUED_GENERATIONS)
    assert rows_of(run / "history.csv", CONTINUED_GENERATIONS) == but_for_rounding(expected)


def test_a_search_whose_kind_of_network_was_ignored_goes_on_with_the_layers_that_it_had():
    stored = neuroevo.Search.load(VERSION_2 / "searches/ignored-network.npz")
    plain = neuroevo.Search(2, 1, "mutation", population=6)
    plain.tell(plain.ask().activate([[1, 0]])[:, 0, 0])
    again = neuroevo.Search.load(stored.save("again.npz"))
    assert again.ask().activate([[1, 0]]) == pytest.approx(plain.ask().activate([[1, 0]]))


def test_a_population_goes_on_as_release_2_took_it():
    expected = EXPECTED["population"]
    run = copy_of("population")
    population = neuroevo.Population.resume(run, program.neat_config(VERSION_2 / "neat.ini"))
    assert list(population.population) == expected["keys"]
    assert [population.best_genome.key, population.best_genome.fitness] == expected["best"]

    winner = population.run(program.eval_genomes, 5)
    assert [winner.key, winner.fitness] == but_for_rounding(expected["continued_best"])
    assert_continued_as_then(run, STORED_GENERATIONS + 5)


def finished_work(study):
    return {file: file.stat().st_mtime_ns for file in (study / "trials").rglob("*.json")}


def test_a_comparison_keeps_its_finished_seed_and_gains_another(without_report, caplog):
    expected = EXPECTED["comparison"]
    study = copy_of("comparison")
    before = finished_work(study)

    results = neuroevo.compare(VERSION_2 / "comparison.yaml", out=study, settings={"seeds": 2}).results

    found = {one.method: list(one.per_seed) for one in results}
    assert list(found) == list(expected)
    for method in ("neat", "scripted", "mutation", "lookup"):
        assert found[method] == expected[method]

    assert finished_work(study).items() > before.items()
    first_seeds = {file for file in finished_work(study) if "-seed-1-" in file.name or "-run-1-" in str(file)}
    # Release 2 validated this rival less often than it would have as the main algorithm.
    assert {file.name.split("-")[1] for file in first_seeds - before.keys()} == {"cmaes"}
    assert caplog.text.count("on other terms, so they are made again") == 1


def test_a_tuning_record_is_read_and_added_to():
    study = copy_of("tuning")
    (record,) = study.glob("trials/*.json")

    trials = neuroevo.tune(VERSION_2 / "tuning.yaml", trials=5, out=study).trials

    assert trials == but_for_rounding(EXPECTED["tuning"])
    assert list(study.glob("trials/*.json")) == [record]
