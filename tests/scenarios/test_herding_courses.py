from pathlib import Path

import pytest

import neuroevo
from neuroevo.settings.yaml_file import dump_yaml

COURSE = {
    "start": [[5, 40], [69, 89]],
    "pen": [[200, 200], [260, 260]],
    "fences": [[[100, 0], [100, 90]]],
    "waypoints": [[230, 230]],
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"waypoints": []}, "waypoints: give 1 to 64 waypoints"),
        ({"pen": [[290, 0], [340, 40]]}, r"pen: \(340, 40\) is outside the field"),
        ({"fences": [[[5, 5]]]}, "fence 1 needs at least two different points"),
        ({"fence": []}, "Did you mean 'fences'"),
    ],
)
def test_a_bad_course_names_the_cause(change, message):
    Path("course.yaml").write_text(dump_yaml(COURSE | change))
    with pytest.raises(neuroevo.InputError, match=f"course.yaml: .*{message}"):
        neuroevo.run({"scenarios": {"herding": {"params": {"course": "course.yaml"}}}})


def test_a_run_and_its_champion_outlive_the_course_file():
    Path("my").mkdir()
    Path("my/course.yaml").write_text(dump_yaml(COURSE))
    entry = {"params": {"course": "course.yaml"}, "episodes": 1, "validation_episodes": 2, "test_episodes": 2}
    Path("my/run.yaml").write_text(dump_yaml({"generations": 1, "population": 4, "scenarios": {"herding": entry}}))
    folder = neuroevo.run("my/run.yaml").folder
    assert (folder / "inputs/course.yaml").read_text() == dump_yaml(COURSE)
    Path("my/course.yaml").unlink()
    result = neuroevo.resume(folder, settings={"generations": 2})
    assert neuroevo.evaluate(result.champions["herding"], episodes=2).metrics == result.scores["herding"][0].metrics
