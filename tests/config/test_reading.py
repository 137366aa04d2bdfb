import re
from pathlib import Path

import pytest

import neuroevo
from neuroevo.config.experiment import prepare
from neuroevo.config.raw_config import read_config, shipped_names
from neuroevo.settings.yaml_file import dump_yaml, parse_yaml
from tests.support import ROOT, command, skip_without_box2d

PONG = "scenarios: [pong]\n"
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 8}]\n" for n in range(9))
MISTAKES = [
    ("", "the file is empty"),
    ("# nothing\n", "the file is empty"),
    ("- pong", "expected 'key: value'"),
    ("seed: 1", "scenarios: this is required"),
    ("scenario: [pong]", "scenario: unknown key. Did you mean 'scenarios'?"),
    ("scenarios: [pnog]", "unknown scenario 'pnog'. Did you mean 'pong'?"),
    ("scenarios: [pong, Pong]", "'pong' appears twice"),
    ("scenarios: {../up: {use: pong}}", "names files"),
    (
        "scenarios:\n  pong:\n  episodes: 3",
        "scenarios.episodes: expected 'key: value' lines, not 3. Put it under `scenarios.NAME`",
    ),
    (PONG + "generatons: 5", "generatons: unknown key. Did you mean 'generations'?"),
    (PONG + "elitism: 2", "elitism: this key does not belong here. Put it under `neat`."),
    (PONG + "neat: {pop_size: 2}", "neat.pop_size: this key does not belong here. Use `population`"),
    (PONG + "neat: {conn_ad_prob: 1}", "neat.conn_ad_prob: unknown key. Did you mean 'conn_add_prob'?"),
    (PONG + "neat: {conn_add_prob: 7}", "neat.conn_add_prob: must be less than or equal to 1, not 7."),
    (PONG + "neat: {conn_add_prob: .nan}", "neat.conn_add_prob: must be"),
    (PONG + "neat:\n  conn_add_prob: 0,3", "neat.conn_add_prob: must be a valid number, not '0,3'."),
    (PONG + "neat: {activation_default: tahn}", "Did you mean 'tanh'?"),
    (PONG + "neat: {initial_connection: partial}", "add the share"),
    (PONG + "neat: {weight_min_value: 40}", "weight_min_value must not be above"),
    (PONG + "neat: {population_elitism: 150}", "must be below the population"),
    (PONG + "seed: 1\nseed: 2", "line 3: duplicate key 'seed', first set on line 2"),
    (PONG + "population: true", "population: expected a number"),
    (PONG + "engine: {workers: many}", "engine.workers: must be a valid integer or 'auto', not 'many'."),
    (PONG + "engine: {backend: threads, timeout: 5}", "a hung thread cannot be stopped"),
    (PONG + "engine:\n\tworkers: 1", "Indent with spaces"),
    ("seed:\xa01\n" + PONG, "non-breaking spaces"),
    (PONG + "neat: {elitism: 0.2}", "use population_elitism"),
    (PONG + "target: {hit: 1}", "pong takes a fitness, or {won: value}"),
    (PONG + "name: !!python/object/apply:os.getcwd []", "could not determine a constructor"),
    (PONG + "---\nseed: 2", "several YAML documents"),
    (
        "scenarios: {intercept: {params: {max_wnd: 3}}}",
        "scenarios.intercept.params.max_wnd: unknown key. Did you mean 'max_wind'?",
    ),
    (
        "scenarios: {intercept: {max_wind: 3}}",
        "scenarios.intercept.max_wind: unknown key. If it is one of the game's parameters",
    ),
    ("scenarios: {intercept: {params: {sectors: 4}}}", "must be odd"),
    ("scenarios: {pong: {fitness: article}}", "goes under `params`"),
    ("scenarios: {pong: {neat: {elitsm: 1}}}", "scenarios.pong.neat.elitsm: unknown key"),
    ("scenarios: [nowhere.py:Game]", "No such file"),
    ("scenarios: [nowhere:Game]", "No module named 'nowhere'"),
    ("scenarios: ['gym:Nothing-v1']", "doesn't exist"),
    ("scenarios: {gym:Blackjack-v1: {params: {max_episode_steps: -1}}}", "may never end"),
    ("scenarios: [xor, pong]\nmode: generalist", "scenarios.xor.scale: a generalist needs a common scale"),
    ("scenarios: {pong: {episodes: 1000}}\npopulation: 100000", "population x episodes is 100,000,000, over the limit"),
    ("#" * 300_000, "over the limit of 256 KiB"),
    ("a: " + "[" * 5000, "nesting is limited"),
    (BOMB, "with aliases expanded"),
    ("a: &a [*a]", "refers to itself"),
    ("[NEAT]\npop_size = 3", "neuroevo import-neat"),
]


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=[message[:40] for _, message in MISTAKES])
def test_a_mistake_names_the_file_the_key_and_the_fix_and_writes_nothing(text, message, tmp_path):
    Path("my.yaml").write_text(text)
    with pytest.raises(neuroevo.InputError, match=rf"^my\.yaml.*{re.escape(message)}"):
        neuroevo.run("my.yaml")
    assert [path.name for path in tmp_path.iterdir()] == ["my.yaml"]


def test_a_mistake_exits_with_2_and_one_line():
    result = command("run", "pong", "--set", "neat.elitsm=2")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "Did you mean 'elitism'?" in result.stderr


@pytest.mark.parametrize("name", shipped_names())
def test_a_resolved_config_resolves_to_itself(name):
    if name in ("lander", "walker"):
        skip_without_box2d()
    resolved = prepare(read_config(name)).data
    assert prepare(read_config(parse_yaml(dump_yaml(resolved), name))).data == resolved


def test_a_studys_config_is_found_by_its_short_name_and_where_earlier_releases_had_it():
    assert len(shipped_names()) == len(list(ROOT.glob("configs/**/*.yaml"))), "two configs have one name"
    moved = read_config(ROOT / "configs/studies/study-pong.yaml")
    for spelling in ("study-pong", "Study-Pong.yaml", ROOT / "configs/study-pong.yaml"):
        assert read_config(spelling).data == moved.data
    with pytest.raises(neuroevo.InputError, match="Did you mean 'study-pong'"):
        read_config("study-png")


def test_overrides_reach_into_a_list_of_scenarios():
    raw = read_config({"scenarios": ["Pong", "xor"]}).changed(
        {"scenarios.PONG.params.inputs": "leaky", "scenarios.xor.neat.elitism": 5}
    )
    pong, xor = prepare(raw).populations
    assert (len(pong.inputs), pong.neat.elitism, xor.neat.elitism) == (7, 1, 5)


COURSE = {
    "start": [[5, 40], [69, 89]],
    "pen": [[200, 200], [260, 260]],
    "fences": [[[100, 0], [100, 90]]],
    "waypoints": [[230, 230]],
}


@pytest.mark.parametrize("config", ["herding", "my/run.yaml"])
def test_a_path_in_an_override_starts_from_the_working_folder(config):
    Path("my").mkdir()
    Path("my/run.yaml").write_text("scenarios: [herding]")
    Path("course.yaml").write_text(dump_yaml(COURSE))
    experiment = prepare(
        read_config(config).changed({"scenarios.herding.params.course": "course.yaml", "warm_start": "old"})
    )
    assert experiment.config.scenarios["herding"].params["course"]["pen"] == COURSE["pen"]
    assert experiment.config.warm_start == [str(Path("old").resolve())]


def test_a_scenario_can_have_a_precision_of_its_own():
    config = {"scenarios": {"pong": {"precision": "single"}, "gunner": {}}}
    assert [spec.single for spec in prepare(read_config(config)).populations] == [True, False]
    with pytest.raises(neuroevo.InputError, match=r"`precision` from scenarios\.pong to the top"):
        prepare(read_config(config | {"mode": "generalist"}))
