from pathlib import Path

import neuroevo
from tests.support import FEW, history, invoke, start, wait_for, write_config


def test_tune_finds_the_better_setting_prunes_and_survives_a_kill():
    config = {"scenarios": {"gunner": FEW}, "population": 16, "generations": 20}
    config |= {"tune": {"algorithm.spread": {"low": 0.3, "high": 300}, "algorithm.power": [0.1, 100]}}
    config["algorithm"] = {"use": "mutation", "spread": 300, "power": 100}
    whole = neuroevo.tune(config, trials=40, out="whole")
    assert (whole.settings["algorithm.spread"] < 30, whole.validation > whole.trials[0]["validation"]) == (True, True)
    assert {"pruned", "complete"} == set(whole.to_frame()["state"])
    assert history(neuroevo.run(whole.config).folder)[-1]["validation"] == whole.validation

    process = start("tune", write_config(config), "--trials", 10_000, "--out", "killed")
    wait_for(lambda: list(Path("killed").glob("trials/*.json")))
    process.kill()
    process.communicate()
    assert "spread: " in invoke("tune", "config.yaml", "--trials", 40, "--out", "killed").stdout
    assert Path("killed/trials.csv").read_text() == Path("whole/trials.csv").read_text()
