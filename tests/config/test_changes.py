import pytest

import neuroevo
from neuroevo.storage.checkpoint import encode, read_checkpoint
from neuroevo.storage.run_folder import RunFolder
from tests.support import command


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


def test_settings_that_a_checkpoint_predates_are_no_change(run):
    newest = RunFolder(run).checkpoint(5)
    state = read_checkpoint(newest)
    del state["config"]["combine"], state["config"]["scenarios"]["intercept"]["params"]["sweep"]
    newest.write_bytes(encode(state))
    neuroevo.resume(run)
    assert RunFolder(run).changes.read() == []


def test_changed_settings_are_shown(run):
    assert "neat.elitism changed from 1 to 2" in command("resume", run, "--set", "neat.elitism=2").stderr
