"""A finished run's scores on the test episodes."""

from neuroevo.config.experiment import Experiment
from neuroevo.engine.engine import Engine
from neuroevo.engine.scripts import Script
from neuroevo.search.evaluation import Evaluation, evaluate_one
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import read_controller


def evaluate_run(experiment: Experiment, folder: RunFolder, engine: Engine) -> dict[str, list[Evaluation]]:
    """For each scenario, the champion and then the scripted controllers."""
    results = {}
    for spec in experiment.populations:
        saved = read_controller(folder.champion(spec.name))
        for problem in spec.problems:
            controller = saved.controller(problem.label)
            champion = evaluate_one(problem, "champion", controller, engine, saved.origin["validation"])
            scripts = [evaluate_one(problem, f"scripted:{name}", Script(name), engine) for name in problem.scripts]
            results[problem.label] = [champion, *scripts]
    return results
