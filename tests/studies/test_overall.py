import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import neuroevo
from neuroevo.config.named import problem_named
from neuroevo.studies.scales import Scale
from neuroevo.studies.summary import ScenarioTrials, summarise
from neuroevo.studies.trial import Trial
from tests.support import FEW, program, sample, small

SCENARIOS = {
    "guess": FEW | {"use": sample("Guess")},
    "given": FEW | {"use": sample("Unscripted"), "scale": [-1, 0]},
    "unscaled": FEW | {"use": sample("Unscripted")},
}
CONFIG = small(
    scenarios=SCENARIOS,
    generations=3,
    population=8,
    comparators={"a_$1 & <b>": {"use": "random"}, "scripted": {}},
    engine={"workers": 1},
)


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("neuroevo.reporting.comparison._exhibits", lambda *_: {})
        patch.setattr("neuroevo.reporting.comparison._save_figure", lambda *_: b"")
        return neuroevo.compare(CONFIG, out=tmp_path_factory.mktemp("overall"))


def test_results_json_holds_the_aggregates_of_its_own_scores(compared):
    stored = json.loads((compared.folder / "results.json").read_text())
    assert stored["scenarios"]["given"]["scale"] == {"zero": -1, "one": 0, "origin": "as given"}
    assert [one["method"] for one in stored["overall"]] == ["neat", "a_$1 & <b>"]
    for one in stored["overall"]:
        scores = []
        for result in stored["results"]:
            scale = stored["scenarios"][result["scenario"]]["scale"]
            if scale and result["method"] == one["method"]:
                scores += [(score - scale["zero"]) / (scale["one"] - scale["zero"]) for score in result["per_seed"]]
        assert one["scenarios"] == ["guess", "given"]
        assert one["interquartile_mean"]["mean"] == pytest.approx(stats.trim_mean(scores, 0.25))
        for point in one["profile"]:
            assert point["mean"] == pytest.approx(np.mean(np.array(scores) >= point["threshold"]))
        assert one["curves"]["steps"][-1]["mean"] == pytest.approx(one["curves"]["seconds"][-1]["mean"])


def test_what_is_left_out_is_named(compared):
    said = compared.overall_verdict()
    assert "leaves out unscaled, for want of a scale. Set `scenarios.unscaled.scale" in said
    assert "leaves out scripted, which has none on given. On the rest, P(NEAT wins) is 0.00." in said
    assert "for want of a scale" in (compared.folder / "report.html").read_text()


def test_each_aggregate_is_a_figure_and_a_table_that_compiles(compared, tmp_path):
    figures = sorted((compared.folder / "figures/overall").glob("*.pdf"))
    assert len(figures) == 6
    assert (compared.folder / "report.html").read_text().count("data:image/png") == 5 + len(SCENARIOS)
    tables = (compared.folder / "results.tex").read_text()
    for title in ("interquartile mean", "probability of improvement", "profiles", "against steps", "against seconds"):
        assert title in tables
    # The smallest installations of LaTeX have no booktabs.
    preamble = r"\documentclass{article}\let\toprule\hline\let\midrule\hline\let\bottomrule\hline\begin{document}"
    document = "\n".join([preamble, tables, r"\end{document}"])
    (tmp_path / "paper.tex").write_text(document)
    command = [program("pdflatex"), "-interaction=nonstopmode", "-no-shell-escape", "-draftmode", "paper.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=100)


@pytest.mark.usefixtures("without_report")
def test_giving_or_changing_a_scale_makes_no_trial_again(compared):
    before = set((compared.folder / "trials").iterdir())
    scales = {"scenarios.unscaled.scale": [-1, 0], "scenarios.given.scale": [-2, 0]}
    again = neuroevo.compare(CONFIG, settings=scales, out=compared.folder)
    assert again.overall[0].scenarios == list(SCENARIOS)
    assert set((compared.folder / "trials").iterdir()) == before


@pytest.mark.usefixtures("without_report")
def test_finished_runs_can_be_given_a_scale(compared):
    runs = sorted(compared.folder.glob("trials/unscaled-run-*"))[:2]
    assert neuroevo.compare(runs, out="out").overall == []
    before = set(Path("out/trials").iterdir())
    scaled = neuroevo.compare(runs, settings={"scenarios.unscaled.scale": [-1, 0]}, out="out")
    assert scaled.results[0].common_scale == pytest.approx(scaled.results[0].score.mean + 1)
    assert set(Path("out/trials").iterdir()) == before


@pytest.mark.usefixtures("without_report")
def test_a_rival_that_refuses_one_scenario_plays_the_others():
    scenarios = {label: SCENARIOS[label] for label in ("guess", "given")}
    config = CONFIG | {"scenarios": scenarios, "comparators": {"picky": {"use": sample("NeedsScripts")}}, "seeds": 1}
    comparison = neuroevo.compare(config)
    assert [one.scenario for one in comparison.results if one.method == "picky"] == ["guess"]
    assert comparison.tables()[1].rows[-1][-1] == "cannot play: it needs a script."
    assert "leaves out picky, which has none on given" in comparison.overall_verdict()
    with pytest.raises(neuroevo.InputError, match=r"comparators\.picky: it needs a script"):
        neuroevo.sweep(config, vary={"controller": ["picky"]})


def test_curves_and_verdicts_where_lower_is_better_and_seeds_are_unequal():
    def trial(casualties, steps):
        curve = [(1, 5.0), (2, casualties)]
        return Trial("", {"casualties": [casualties] * 2}, 0, False, curve=curve, curve_steps=steps)

    trials = {
        "ours": [trial(1 + seed / 100, [10, 100]) for seed in range(10)],
        "rival": [trial(3.5 + seed / 100, [100, 1000]) for seed in range(7)],
    }
    _, (ours, rival) = summarise([ScenarioTrials(problem_named("patrol", None), Scale(6, 1), trials, [])])
    assert (rival.winner, rival.chance_neat_wins, list(rival.curves)) == ("ours", 1, ["steps"])
    at_powers_of_ten = [[point.score.mean for point in one.curves["steps"][::10]] for one in (ours, rival)]
    assert at_powers_of_ten == [pytest.approx([0.2, 0.991, 0.991]), pytest.approx([0, 0.2, 0.494])]
    assert [point.running for point in ours.curves["steps"][::10]] == [1, 1, 0]
