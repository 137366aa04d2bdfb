from pathlib import Path

import pytest

import neuroevo
from tests.support import history, small


def test_tensorboard_has_each_generation_once_after_a_resume():
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    neuroevo.run(small("cartpole", tracking="tensorboard", checkpoints={"keep": "all"}), out="run")
    for late in sorted(Path("run/checkpoints").iterdir())[3:]:
        late.unlink()
    neuroevo.resume("run", settings={"generations": 8, "neat.weight_mutate_power": 2})
    events = EventAccumulator("run/tensorboard").Reload().Scalars("cartpole/mean")
    assert [event.step for event in events] == list(range(8))
    assert [event.value for event in events] == pytest.approx([row["mean"] for row in history("run")])
