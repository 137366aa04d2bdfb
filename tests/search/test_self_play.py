import neuroevo
from tests.support import promised, resumes_exactly, sample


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
