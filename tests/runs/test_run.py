import json
from pathlib import Path

import numpy as np
import pytest

import neuroevo
from neuroevo.storage.checkpoint import encode, read_checkpoint
from neuroevo.storage.run_folder import RunFolder
from tests.support import history, promised, small


def test_a_run_leaves_its_folder_its_scores_and_its_plot(finished):
    assert (finished.folder / "history.csv").read_text().startswith("generation,population,scenario,best,mean,")
    assert [(row["generation"], row["scenario"]) for row in history(finished.folder)] == [
        (n, name) for n in range(6) for name in ("pong", "intercept")
    ]
    assert [one.controller for one in finished.scores["pong"]] == ["champion", "scripted:follow", "scripted:idle"]
    assert neuroevo.evaluate(finished.champions["pong"], episodes=32).metrics == finished.scores["pong"][0].metrics
    assert (finished.folder.parent / "reports/run/fitness.png").read_bytes().startswith(b"\x89PNG")


def test_evolution_learns():
    result = neuroevo.run({"scenarios": ["gunner"], "generations": 25})
    assert result.scores["gunner"][0].metrics["hit"].mean > 0.97 > history(result.folder)[0]["headline"]


@pytest.mark.parametrize("mode", ["specialists", "generalist"])
def test_with_fixed_episodes_the_best_fitness_never_falls(mode):
    config = small(generations=30, mode=mode, fixed_episodes=True)
    config["neat"] |= {"max_stagnation": 2, "species_elitism": 0, "elitism": 0}
    rows = history(neuroevo.run(config).folder)
    for scenario in ("pong", "intercept"):
        for column in ("overall_best", "overall_validation"):
            values = [row[column] for row in rows if row["scenario"] == scenario]
            assert values == sorted(values)
    assert rows[-2]["overall_best"] > rows[0]["overall_best"]
    assert "Starting afresh" in Path("populations/run/run.log").read_text()


@pytest.mark.parametrize("combine", ["mean", "worst"])
def test_a_generalist_combines_scaled_fitnesses(combine):
    config = small(mode="generalist", combine=combine, slots="separate", generations=2)
    config["scenarios"]["pong"] |= {"weight": 3, "scale": [-1, 9]}
    result = neuroevo.run(config)
    pong, intercept = history(result.folder)[-2:]
    levels = json.loads((result.folder / "run.json").read_text())["scenarios"]["intercept"]["fitness"]
    scaled = [
        (pong["validation"] + 1) / 10,
        (intercept["validation"] - levels["idle"]) / (max(levels.values()) - levels["idle"]),
    ]
    assert pong["overall_validation"] == pytest.approx(
        min(scaled) if combine == "worst" else np.average(scaled, weights=[3, 1])
    )
    assert (
        neuroevo.evaluate(result.champions["generalist"], scenario="intercept", episodes=32).metrics
        == result.scores["intercept"][0].metrics
    )
    with pytest.raises(neuroevo.InputError, match="--scenario: pong, intercept"):
        neuroevo.evaluate(result.champions["generalist"])


def test_each_reason_to_stop():
    solved = neuroevo.run("xor")
    assert (solved.stopped_by, solved.scores["xor"][0].metrics["solved"].mean) == ("target", 1)
    assert neuroevo.resume(solved.folder).generations == solved.generations
    assert neuroevo.run(small(generations=10**6, time_limit=0.2), out="timed").stopped_by == "time_limit"
    seen = []
    stopped = neuroevo.run(
        small(), out="asked", on_generation=lambda generation: seen.append(generation) or generation.number == 2
    )
    assert (stopped.stopped_by, stopped.generations) == ("callback", 3)
    assert (len(seen[2].fitness["pong"]), seen[2].fitness["pong"].max()) == (20, history("asked")[-2]["best"])


def test_one_specialist_rests_at_its_target_while_another_goes_on():
    config = small()
    config["scenarios"]["pong"]["target"] = -100
    assert [row["scenario"] for row in history(neuroevo.run(config).folder)] == ["pong"] + ["intercept"] * 6


def test_a_genome_that_overflows_gets_the_worst_fitness_and_is_counted():
    wild = {"activation_default": "cube", "feed_forward": False, "weight_init_stdev": 0.6}
    seen = []
    rows = history(neuroevo.run(small("pong", neat=wild, population=60), on_generation=seen.append).folder)
    assert 0 < rows[0]["invalid"] < 60
    assert np.sum(seen[0].fitness["pong"] == seen[0].fitness["pong"].min()) > rows[0]["invalid"]


def test_a_run_is_never_overwritten(run):
    before = promised(run)
    with pytest.raises(neuroevo.InputError, match=r"already exists.*neuroevo resume"):
        neuroevo.run(small(seed=2), out=run)
    assert promised(run) == before


def test_a_branch_repeats_the_original_unless_it_is_changed(finished):
    original = promised(finished.folder)
    neuroevo.resume(finished.folder, from_generation=2, out="same")
    neuroevo.resume(finished.folder, from_generation=2, out="other", settings={"neat.crossover": False})
    assert promised("same") == original == promised(finished.folder) != promised("other")
    assert history("other")[:6] == history("same")[:6]
    with pytest.raises(neuroevo.InputError, match=r"no checkpoint of generation 40. It has 0, 1, 2"):
        neuroevo.resume(finished.folder, from_generation=40, out="never")


def test_other_library_versions_warn_and_go_on(run, caplog):
    newest = RunFolder(run).checkpoint(5)
    state = read_checkpoint(newest)
    newest.write_bytes(encode(state | {"environment": state["environment"] | {"numba": "0.1"}}))
    assert neuroevo.resume(run, settings={"generations": 7}).generations == 7
    assert "numba 0.1" in caplog.text
