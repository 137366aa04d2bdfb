"""scikit-learn's bundled tables, beside its linear model and its MLP on the same rows."""

import warnings
from statistics import fmean
from typing import Any

from sklearn import datasets
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor

from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.registry import load_scenario
from reports.scripts.pages import REPORTS, headlines, markdown, publish
from reports.scripts.runs import seeds_of

SPLITS, PENALTIES = 10, (0.001, 0.1, 1, 10, 100)


def _best_on_validation(models: list[Any], rows: Any) -> float:
    training, validation, test = ((rows.inputs[rows.splits == one], rows.targets[rows.splits == one]) for one in Split)
    with warnings.catch_warnings(action="ignore"):
        return float(
            max((model.fit(*training) for model in models), key=lambda one: one.score(*validation)).score(*test)
        )


def _row(name: str) -> list[str]:
    file, figures = (REPORTS / "results" / "trials" / f"{name}.csv").resolve(), []
    file.parent.mkdir(parents=True, exist_ok=True)
    getattr(datasets, f"load_{name}")(as_frame=True).frame.to_csv(file, index=False)
    is_regression = name == "diabetes"
    for split in range(SPLITS):
        params = {"file": str(file), "predict": "target", "split_seed": split}
        rows, ours = (
            load_scenario("dataset", params, name).rows,
            seeds_of("results", name, "wine", 1, {"scenarios.wine.params": params}).rows,
        )
        linear = [Ridge(one) if is_regression else LogisticRegression(C=1 / one) for one in PENALTIES]
        mlps = [
            (MLPRegressor if is_regression else MLPClassifier)(alpha=one, max_iter=300, random_state=0)
            for one in PENALTIES
        ]
        figures.append(
            [*headlines(ours), _best_on_validation(linear, rows), _best_on_validation(mlps, rows), ours[0].seconds]
        )
    *scores, seconds = map(fmean, zip(*figures, strict=True))
    return [
        name.replace("_", " "),
        "R²" if is_regression else "accuracy",
        *(f"{one:.3f}" for one in scores),
        f"{seconds:.1f}",
    ]


def make() -> None:
    header = ("table", "metric", "`neat-cma`", "linear", "MLP", "our seconds")
    publish("results", "tables", markdown(header, map(_row, ("breast_cancer", "wine", "diabetes"))))
