"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

import neuroevo
from neuroevo.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)

Config = Annotated[str, typer.Argument(help="A YAML file, or the name of a shipped config, such as pong.")]
Controller = Annotated[str, typer.Argument(help="A saved controller, a run's folder, or scripted:NAME.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a setting, as in neat.elitism=2. Repeat it for more."),
]
Params = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="PARAM=VALUE", help="Set a scenario's parameter, as in max_wind=4."),
]
Scenario = Annotated[
    str | None,
    typer.Option(help="The scenario to play. It is needed for a script, a generalist, or a game of your own."),
]
Workers = Annotated[int | None, typer.Option(help="How many threads or processes to use. By default, one per core.")]
Seeds = Annotated[int | None, typer.Option(help="How many times to repeat each method, with other seeds.")]
Episode = Annotated[int, typer.Option(help="Which test episode to play, counting from 0.")]
Opponent = Annotated[
    str | None, typer.Option(help="In a game with two sides, the other one: a saved controller, scripted:NAME or self.")
]
ReportFolder = Annotated[Path | None, typer.Option(help="The folder to write to. By default, reports/NAME.")]


def _assignments(texts: list[str] | None, *, as_lists: bool = False) -> dict[str, Any]:
    """Parses KEY=VALUE arguments, whose values are YAML. With `as_lists`, A,B,C is a list without its brackets."""
    from neuroevo.settings.yaml_file import parse_yaml

    values = {}
    for text in texts or []:
        key, equals, value = text.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"'{text}' sets nothing. Write KEY=VALUE.")
        if as_lists:
            value = f"[{value}]"
        values[key.strip()] = parse_yaml(value, f"'{text}'")
    return values


def _search_ranges(texts: list[str]) -> dict[str, Any]:
    """Parses --range arguments: KEY=LOW..HIGH becomes {low, high}, and KEY=A,B,C a list of choices."""
    spans = [re.sub(r"=(.+?)\.\.(.+)", r"={low: \1, high: \2}", text) for text in texts if ".." in text]
    choices = [text for text in texts if ".." not in text]
    return _assignments(spans) | _assignments(choices, as_lists=True)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"neuroevo {neuroevo.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Evolve neural networks, and find out whether it was worth it.

    To begin, try `neuroevo run cartpole`. A scenario is a game or task, and `neuroevo scenarios` lists them. The best
    network that a run finds is its champion. A controller is anything that plays: a network or a script.
    """
    from neuroevo.cli.progress import print_warnings

    print_warnings()


@app.command()
def run(
    config: Config,
    out: Annotated[Path | None, typer.Option(help="The run's folder. By default, populations/NAME.")] = None,
    seed: Annotated[int | None, typer.Option(help="The seed of all the run's random numbers.")] = None,
    workers: Workers = None,
    settings: Settings = None,
) -> None:
    """Evolve networks as a config says, and save the best."""
    from neuroevo.cli import printing, progress

    with progress.Meter() as meter:
        result = neuroevo.run(
            config,
            out=out,
            seed=seed,
            workers=workers,
            settings=_assignments(settings),
            on_generation=meter.generation,
        )
    printing.print_run(result)


@app.command()
def resume(
    run: Annotated[Path, typer.Argument(help="A run's folder.")],
    workers: Workers = None,
    settings: Settings = None,
    from_generation: Annotated[
        int | None, typer.Option("--from", metavar="GEN", help="Start a new run, in --out, from this generation.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Continue in this new folder, and keep the original.")] = None,
) -> None:
    """Continue a run that was interrupted or has finished.

    To go on for longer, raise the total, as in --set generations=200.
    """
    from neuroevo.cli import printing, progress

    with progress.Meter() as meter:
        changes = _assignments(settings)
        result = neuroevo.resume(
            run,
            workers=workers,
            settings=changes,
            from_generation=from_generation,
            out=out,
            on_generation=meter.generation,
        )
    printing.print_run(result)


@app.command()
def runs(folder: Annotated[Path, typer.Argument(help="The folder to look in.")] = Path("populations")) -> None:
    """List a folder's runs, with state, algorithm and score."""
    from neuroevo.cli import printing

    printing.print_runs(neuroevo.list_runs(folder), folder)


@app.command()
def plot(
    runs: Annotated[list[Path], typer.Argument(help="Run folders, finished or live.")],
    out: Annotated[Path | None, typer.Option(help="A .png, .svg or .pdf file. By default, in reports/NAME.")] = None,
    species: Annotated[bool, typer.Option("--species", help="Add the sizes of the species.")] = False,
    size: Annotated[bool, typer.Option("--size", help="Add the networks' mean size.")] = False,
    lineage: Annotated[
        bool, typer.Option("--lineage", help="Add the best genomes and the champion's ancestors.")
    ] = False,
    x: Annotated[str, typer.Option("--x", help="The axis: generation, episodes, steps or seconds.")] = "generation",
) -> None:
    """Plot how the fitness of one or more runs has risen."""
    print(neuroevo.plot(runs, out=out, species=species, size=size, lineage=lineage, x=x))


@app.command()
def best(
    run: Annotated[Path, typer.Argument(help="A run's folder.")],
    population: Annotated[str | None, typer.Option(help="A scenario's label, if the run has several.")] = None,
    out: Annotated[Path | None, typer.Option(help="A folder to save each one in, as RANK.json.")] = None,
) -> None:
    """List the networks of a run that did best on validation."""
    from neuroevo.cli import printing

    ranked = neuroevo.best(run, population=population)
    files = []
    if out:
        files = [genome.save(out / f"{genome.rank}.json") for genome in ranked]
    printing.print_best(ranked, files)


@app.command()
def archive(
    run: Annotated[Path, typer.Argument(help="A run of cma-mae, map-elites, novelty or nsga2.")],
    population: Annotated[str | None, typer.Option(help="A scenario's label, if the run has several.")] = None,
) -> None:
    """List the varied networks that a run has collected."""
    from neuroevo.cli import printing

    printing.print_members(neuroevo.archive(run, population=population))


@app.command()
def predict(
    champion: Annotated[Path, typer.Argument(help="A champion that evolved on a table, or its run's folder.")],
    file: Annotated[Path, typer.Argument(help="A CSV file.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    probabilities: Annotated[bool, typer.Option("--probabilities", help="Add each class's probability too.")] = False,
    encoding: Annotated[str | None, typer.Option(help="Both files' encoding. By default, as in training.")] = None,
) -> None:
    """Add a column of predictions to a table."""
    print(neuroevo.predict(champion, file, out=out, probabilities=probabilities, encoding=encoding))


@app.command()
def evaluate(
    controller: Controller,
    scenario: Scenario = None,
    episodes: Annotated[int | None, typer.Option(help="How many test episodes.")] = None,
    params: Params = None,
    workers: Workers = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    csv: Annotated[Path | None, typer.Option(help="Write a row per episode to this file.")] = None,
    opponent: Opponent = None,
    on_error: Annotated[
        str | None, typer.Option(help="If an episode fails: stop, retry or cull. By default, as in its run.")
    ] = None,
    episode_timeout: Annotated[
        float | None, typer.Option(help="Seconds after which an episode fails. By default, as in its run.")
    ] = None,
) -> None:
    """Score a controller on the test episodes."""
    from neuroevo.cli import printing

    result = neuroevo.evaluate(
        controller,
        scenario=scenario,
        episodes=episodes,
        params=_assignments(params),
        workers=workers,
        csv=csv,
        opponent=opponent,
        on_error=on_error,
        episode_timeout=episode_timeout,
    )
    printing.print_evaluation(result, as_json)


@app.command()
def replay_failure(
    file: Annotated[Path, typer.Argument(help="A file in a run's failures/ folder. run.log names it.")],
    here: Annotated[bool, typer.Option("--here", help="Play it in this process, for a debugger.")] = False,
) -> None:
    """Play a failed episode again."""
    metrics = neuroevo.replay_failure(file, here=here)
    print("It finished this time:", ", ".join(f"{name} {value:zg}" for name, value in metrics.items()))


@app.command()
def scenarios(name: Annotated[str | None, typer.Argument(help="Show this one in detail.")] = None) -> None:
    """List the scenarios."""
    from neuroevo.cli import printing

    printing.print_scenarios(neuroevo.list_scenarios(name), in_detail=bool(name))


@app.command()
def check(
    scenario: Annotated[str, typer.Argument(help="A name, gym:Id, module:Object or file.py:Object.")],
    params: Params = None,
) -> None:
    """Test a scenario for mistakes, before you evolve on it."""
    findings = neuroevo.check(scenario, params=_assignments(params))
    for finding in findings:
        if finding.problem:
            print(f"FAILED  {finding.check}: {finding.problem}")
        else:
            print(f"ok      {finding.check}")
        if finding.note:
            print(finding.note)
    failed = any(finding.problem for finding in findings)
    raise typer.Exit(1 if failed else 0)


@app.command()
def replay(
    controllers: Annotated[list[str], typer.Argument(help="Saved controllers, runs' folders, or scripted:NAME.")],
    out: Annotated[Path, typer.Option(help="A .gif or .mp4 film, or a .png, .svg or .pdf still.")],
    scenario: Scenario = None,
    params: Params = None,
    episode: Episode = 0,
    network: Annotated[bool, typer.Option("--network", help="Add each network, with its activations.")] = False,
    opponent: Opponent = None,
) -> None:
    """Draw controllers side by side on one episode."""
    file = neuroevo.replay(
        controllers,
        out=out,
        scenario=scenario,
        params=_assignments(params),
        episode=episode,
        network=network,
        opponent=opponent,
    )
    print(file)


@app.command()
def play(
    scenario: Annotated[str, typer.Argument(help="pong, herding, slime or pong-duel.")],
    champion: Annotated[Path | None, typer.Option(help="The champion that plays beside you. By default, ours.")] = None,
    params: Params = None,
    episode: Episode = 0,
    opponent: Opponent = None,
) -> None:
    """Play with the mouse, beside a script and a champion."""
    scores = neuroevo.play(scenario, champion=champion, params=_assignments(params), episode=episode, opponent=opponent)
    for player, score in scores.items():
        print(f"{player}: {score:zg}")


@app.command()
def compare(
    sources: Annotated[list[str], typer.Argument(metavar="CONFIG | RUN...", help="A config, or finished runs.")],
    seeds: Seeds = None,
    out: ReportFolder = None,
    workers: Workers = None,
    settings: Settings = None,
) -> None:
    """Compare an algorithm with other methods, with error bars."""
    from neuroevo.cli import printing, progress

    with progress.Meter() as meter:
        result = neuroevo.compare(
            sources,
            seeds=seeds,
            out=out,
            workers=workers,
            settings=_assignments(settings),
            on_progress=meter.stage,
        )
    printing.print_comparison(result)


@app.command()
def sweep(
    config: Config,
    vary: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B", help="A setting, or `controller`, and the values to try.")
    ] = None,
    seeds: Seeds = None,
    out: ReportFolder = None,
    workers: Workers = None,
    settings: Settings = None,
) -> None:
    """Try every combination of some settings."""
    from neuroevo.cli import printing, progress

    with progress.Meter() as meter:
        grid = _assignments(vary, as_lists=True)
        changes = _assignments(settings)
        result = neuroevo.sweep(
            config,
            vary=grid,
            seeds=seeds,
            out=out,
            workers=workers,
            settings=changes,
            on_progress=meter.stage,
        )
    printing.print_sweep(result)


@app.command()
def tune(
    config: Config,
    trials: Annotated[int, typer.Option(help="How many settings to try in all.")] = 30,
    ranges: Annotated[
        list[str] | None,
        typer.Option("--range", metavar="KEY=RANGE", help="What to search: LOW..HIGH, or choices as A,B,C."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The folder to write to. By default, reports/NAME-tuning.")] = None,
    workers: Workers = None,
    settings: Settings = None,
) -> None:
    """Search for the best settings, and print them as a config."""
    from neuroevo.cli import printing, progress

    searched = _search_ranges(ranges or [])
    with progress.Meter() as meter:
        changes = _assignments(settings)
        result = neuroevo.tune(
            config, trials=trials, ranges=searched, out=out, workers=workers, settings=changes, on_progress=meter.stage
        )
    printing.print_tuning(result)


@app.command()
def export(
    champion: Annotated[Path, typer.Argument(help="A saved controller, or a run's folder.")],
    out: Annotated[
        Path,
        typer.Option(help=".py, .h, .js, .onnx, .tex, .json, .svg, .png or .pdf; for a lookup table, .py or .csv."),
    ],
    scenario: Scenario = None,
    precision: Annotated[str | None, typer.Option(help="For a .h or .onnx file: single or double.")] = None,
) -> None:
    """Write a controller as code, a model or a drawing.

    The ending of --out chooses Python, C, JavaScript, ONNX, LaTeX, JSON or a picture.
    """
    print(neuroevo.export(champion, out=out, scenario=scenario, precision=precision))


@app.command()
def import_neat(
    file: Annotated[Path, typer.Argument(help="A neat-python INI config.")],
    scenario: Annotated[str | None, typer.Option(help="A game to run it on. By default, your eval_genome.")] = None,
) -> None:
    """Convert a neat-python config, and print it as YAML."""
    print(neuroevo.import_neat(file, scenario=scenario).yaml, end="")
