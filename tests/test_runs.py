import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import neuroevo
from neuroevo.storage.checkpoint import encode, read_checkpoint
from neuroevo.storage.run_folder import RunFolder
from tests.support import FEW, history, promised, small


@pytest.fixture
def run(finished):
    return Path(shutil.copytree(finished.folder, "copy"))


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


def test_only_the_chosen_checkpoints_are_kept():
    folder = neuroevo.run(small("pong", generations=12, checkpoints={"keep": 2, "keep_every": 4})).folder
    assert RunFolder(folder).checkpointed_generations() == [0, 4, 8, 10, 11]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data[:300] + bytes([data[300] ^ 1]) + data[301:],
    ],
)
def test_a_damaged_newest_checkpoint_falls_back_with_a_warning(run, finished, damage, caplog):
    newest = RunFolder(run).checkpoint(5)
    newest.write_bytes(damage(newest.read_bytes()))
    with (run / "history.csv").open("a") as file:
        file.write("6,pong,po")
    neuroevo.resume(run)
    assert "000005.npz is damaged" in caplog.text
    assert promised(run) == promised(finished.folder)


def test_a_history_that_an_editor_saved_again_loses_no_row(run, finished):
    path = run / "history.csv"
    path.write_bytes(path.read_text().rstrip().replace("\n", "\r\n").encode("utf-8-sig"))
    neuroevo.resume(run)
    assert promised(run) == promised(finished.folder)


def test_without_a_usable_checkpoint_nothing_is_lost(run, finished):
    for file in run.glob("checkpoints/*"):
        file.write_text("lost")
    with pytest.raises(neuroevo.InputError, match="no usable checkpoint"):
        neuroevo.resume(run)
    assert promised(run) == promised(finished.folder)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_a_checkpoint_that_holds_a_pickle_is_damaged_and_is_not_run(run, monkeypatch, caplog):
    newest, write_array = RunFolder(run).checkpoint(5), np.lib.format.write_array
    state = read_checkpoint(newest) | {"extra": np.array([Trap()])}
    with monkeypatch.context() as patch:
        patch.setattr(np.lib.format, "write_array", lambda file, array, allow_pickle: write_array(file, array))
        newest.write_bytes(encode(state))
    neuroevo.resume(run)
    assert "damaged" in caplog.text
    assert not Path("sprung").exists()


def test_accepted_changes_are_recorded_and_take_effect(run):
    neuroevo.resume(run, workers=1, settings={"generations": 9, "neat.node_add_prob": 1, "population": 31})
    changes = {row["key"]: (row["generation"], row["old"], row["new"]) for row in RunFolder(run).changes.read()}
    assert changes == {
        "generations": (6, "6", "9"),
        "population": (6, "20", "31"),
        "neat.node_add_prob": (6, "0.5", "1.0"),
        "engine.workers": (6, '"auto"', "1"),
    }
    assert len(read_checkpoint(RunFolder(run).checkpoint(8))["populations"]["pong"]["algorithm"]["keys"]) == 31
    assert "generations: 9" in (run / "config.yaml").read_text()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"mode": "generalist"}, "inputs and outputs"),
        ({"neat.feed_forward": False}, "another kind of network"),
        ({"scenarios.pong.neat.feed_forward": False}, "another kind of network"),
        ({"scenarios.intercept.params.sectors": 5}, "another game"),
        ({"scenarios.xor": {}}, "evolved for pong, intercept"),
        ({"scenarios.pong.use": "gunner", "scenarios.pong.params": {}}, "another game"),
        ({"seed": 2}, "validation episodes"),
    ],
)
def test_a_change_that_makes_the_genomes_meaningless_is_refused(run, change, reason):
    before = (run / "config.yaml").read_text()
    with pytest.raises(neuroevo.InputError, match=reason):
        neuroevo.resume(run, settings=change)
    assert (run / "config.yaml").read_text() == before


def test_an_edit_of_the_config_file_is_held_to_the_same_rules(run):
    config = run / "config.yaml"
    config.write_text(config.read_text().replace("feed_forward: true", "feed_forward: false"))
    with pytest.raises(neuroevo.InputError, match="feed_forward cannot change"):
        neuroevo.resume(run)


def test_a_branch_repeats_the_original_unless_it_is_changed(finished):
    original = promised(finished.folder)
    neuroevo.resume(finished.folder, from_generation=2, out="same")
    neuroevo.resume(finished.folder, from_generation=2, out="other", settings={"neat.crossover": False})
    assert promised("same") == original == promised(finished.folder) != promised("other")
    assert history("other")[:6] == history("same")[:6]
    with pytest.raises(neuroevo.InputError, match=r"no checkpoint of generation 40. It has 0, 1, 2"):
        neuroevo.resume(finished.folder, from_generation=40, out="never")


def test_settings_that_a_checkpoint_predates_are_no_change(run):
    newest = RunFolder(run).checkpoint(5)
    state = read_checkpoint(newest)
    del state["config"]["combine"], state["config"]["scenarios"]["intercept"]["params"]["sweep"]
    newest.write_bytes(encode(state))
    neuroevo.resume(run)
    assert RunFolder(run).changes.read() == []


def test_other_library_versions_warn_and_go_on(run, caplog):
    newest = RunFolder(run).checkpoint(5)
    state = read_checkpoint(newest)
    newest.write_bytes(encode(state | {"environment": state["environment"] | {"numba": "0.1"}}))
    assert neuroevo.resume(run, settings={"generations": 7}).generations == 7
    assert "numba 0.1" in caplog.text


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
