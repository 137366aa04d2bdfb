import numpy as np
import pytest

import neuroevo
from tests.search.witnesses import Outbid, answer_of, witnessed_run
from tests.support import history, promised, resumes_exactly, sample


def test_self_play_never_meets_the_script_and_resumes_exactly(monkeypatch):
    entry = {"opponent": "self", "episodes": 8, "validation_episodes": 48, "test_episodes": 64}
    run = resumes_exactly({"scenarios": {"pong-duel": entry}, "population": 24, "generations": 16})
    champion = run.champions["pong-duel"]
    against = {
        one: neuroevo.evaluate(champion, episodes=64, opponent=one).metrics["score"]
        for one in ("self", "scripted:idle")
    }
    assert against["scripted:idle"].low > against["self"].high
    assert "who beats whom" in neuroevo.plot("whole", out="plot.svg").read_text()
    monkeypatch.setattr("neuroevo.scenarios.pong.duel.PongDuel.scripted", {})
    assert promised(neuroevo.run("whole/config.yaml", out="unscripted").folder) == promised("whole")


def test_a_match_in_plain_python_seats_two_controllers():
    def margin(player, opponent):
        result = neuroevo.evaluate(
            f"scripted:{player}", scenario=sample("Auction"), opponent=f"scripted:{opponent}", workers=1
        )
        return result.metrics["margin"].mean

    assert (margin("high", "idle"), margin("idle", "high"), margin("high", "high")) == (1, -1, 0)


def test_training_meets_the_league_as_well_as_the_generation_itself():
    _, diary = witnessed_run(Outbid, generations=12, opponent="self")
    ages = {generation - opponent for generation, opponents in diary.met_in_training.items() for opponent in opponents}
    assert diary.met_in_training[0] == {0}
    assert min(ages) == 0
    assert max(ages) > 1


def test_the_champion_defends_its_title_against_each_new_league():
    generations = 4
    run, diary = witnessed_run(Outbid, generations, opponent="self", validation_episodes=12)

    # The first generation bids highest, so it stays champion. Its margin grows as weaker ones join the league.
    assert neuroevo.load(run.champions["game"])([0])[0] == pytest.approx(answer_of(0))
    leagues = [[answer_of(member) for member in range(last + 1)] for last in range(generations)]
    margins = [answer_of(0) - np.mean(league) for league in leagues]
    assert [row["validation"] for row in history(run.folder)] == pytest.approx(margins, abs=1e-9)
    assert diary.task_changed_after == list(range(generations))
