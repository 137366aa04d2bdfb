"""What back ends with other processes share: sending a job, and the messages for workers that fail."""

import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import cloudpickle

from neuroevo import clock
from neuroevo.engine.environment import differences, worker_environment
from neuroevo.errors import InputError, NeuroevoError
from neuroevo.settings import user_code

ATTEMPTS = 3
"""How often the same work may kill its worker before the run gives up."""


def refuse_other_environment(ours: dict[str, str], theirs: dict[str, str], worker: str) -> None:
    if different := differences(ours, theirs):
        raise NeuroevoError(
            f"{worker} differs from this process, so its results could too: {different}. "
            "Use the same versions and processor."
        )


def seal(job: Callable[[], Any]) -> bytes:
    """Pickles a job with the users' files that it may need, so that a worker needs no shared file system."""
    try:
        pickled = cloudpickle.dumps(job)
    except Exception as error:
        raise InputError(
            f"Worker processes need a copy of your code and of every global that it uses, and that fails: {error}. "
            "Use one worker, which is this process, or make that object inside your function."
        ) from None
    return pickle.dumps((worker_environment(), user_code.needed_by(pickled), pickled))


class Done(NamedTuple):
    """What a worker sends back."""

    result: Any
    compiling_seconds: float


def run_sealed(sealed: bytes) -> Done:
    before = clock.paused_seconds()
    result = unseal(sealed)()
    return Done(result, clock.paused_seconds() - before)


class Unwrapper:
    """Takes the results of jobs that ran side by side, and keeps the longest of their compiling off our clock."""

    def __init__(self) -> None:
        self._longest = 0.0

    def result_of(self, done: Done) -> Any:
        if done.compiling_seconds > self._longest:
            clock.put_back(done.compiling_seconds - self._longest)
            self._longest = done.compiling_seconds
        return done.result


def unseal(sealed: bytes) -> Callable[..., Any]:
    """Loads a sealed job in a worker, once its environment is known to match the sender's."""
    sender_environment, code, job = pickle.loads(sealed)
    refuse_other_environment(sender_environment, worker_environment(), "A worker")
    try:
        for piece in code:
            user_code.adopt(*piece)
        unsealed: Callable[..., Any] = pickle.loads(job)
    except (ImportError, AttributeError) as error:
        raise NeuroevoError(
            f"A worker cannot load the job's code ({error}). Install it there, or name it as file.py:Name."
        ) from None
    return unsealed


def unguarded_script() -> InputError:
    return InputError(
        "The worker processes could not start. Each one imports your script, so put the call of neuroevo under "
        '`if __name__ == "__main__":`, or use one worker.'
    )


def keeps_killing() -> NeuroevoError:
    return NeuroevoError(
        f"The same work killed its worker {ATTEMPTS} times. The scenario crashes, exits or runs out of memory. "
        "With `on_error: cull` in its entry, the run goes on and logs each episode that does."
    )


def hung(timeout: float | None) -> NeuroevoError:
    return NeuroevoError(
        f"No job finished within engine.timeout ({timeout:g} s). The scenario hangs, or needs a higher limit. "
        "With `episode_timeout` and `on_error: cull` in its entry, the run goes on when an episode hangs."
    )
