"""Every kind of network in every format, run by the real tools beside the engine."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import neuroevo
from neuroevo.networks.formula import PYTHON
from neuroevo.networks.kinds.registry import KINDS
from neuroevo.networks.names import Activation, Aggregation
from tests.exports.champions import FORMATS, errors, evolved, export_all, pong_score, save, save_layers, save_network
from tests.exports.players import actions_of, players
from tests.support import ROOT, SAMPLES, invoke, mutated_genome, program

OLD = SAMPLES / "version-2"


@pytest.fixture(scope="module", params=KINDS)
def champions(request, tmp_path_factory):
    return request.param, evolved(request.param, tmp_path_factory.mktemp("champions"))


def test_the_champions_have_every_activation_and_aggregation(champions):
    kind, files = champions
    networks = [neuroevo.load(file)._controller.networks() for file in files]
    assert {network.kind.use for network in networks} >= {kind}
    if kind != "spiking":
        running = np.concatenate([one.programs().instructions[: one.programs().spans["stop"][0]] for one in networks])
        assert set(running["activation"]) == set(Activation)
        assert set(running["aggregation"]) == set(Aggregation)


@pytest.mark.parametrize("format", FORMATS)
def test_every_kind_gives_the_engines_actions_in_every_format(champions, format):
    _, files = champions
    bound = FORMATS[format][2]
    distances = np.array(errors(files, format))
    if bound < 1e-6:
        assert distances.max() < bound
    else:  # Nodes such as 1 / z can magnify the rounding of single precision without limit.
        assert np.quantile(distances, 0.9) < bound


def test_formulas_give_the_engines_actions_or_name_the_kind_that_they_cannot_hold(champions):
    kind, files = champions
    if kind == "feed-forward":
        assert np.quantile(errors(files, "tex"), 0.9) < 1e-4
        return
    with pytest.raises(neuroevo.InputError, match=rf"A \.tex file cannot hold .* {kind} one"):
        neuroevo.export(files[0], out="a.tex")
    assert not Path("a.tex").exists()


@pytest.mark.parametrize("format", [*FORMATS, "tex"])
def test_layers_hyperneat_normalisation_and_generalists_export(format):
    bound = FORMATS[format][2] if format in FORMATS else 1e-4
    wide = save_layers([40, 9, 34], "wide.json", scale=0.2, normalisation=([0.1] * 40, [0.7] * 40))
    narrow = save_layers([3, 2], "narrow.json", normalisation=([0.1, -0.3, 0.0], [0.7, 2.0, 1.0]))
    files = [wide, narrow, OLD / "nsga2-hyperneat/champions/intercept.json"]
    assert max(one.max() for one in errors(files, format)) < bound

    generalist = OLD / "random-generalist/champions/generalist.json"
    for label in json.loads(generalist.read_text())["scenarios"]:
        Path(label).mkdir()
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(label)
            assert errors([generalist], format, scenario=label)[0].max() < bound


@pytest.mark.parametrize("format", FORMATS)
def test_a_champion_in_single_precision_is_off_by_its_own_rounding(format):
    (distances,) = errors([OLD / "map-elites-single/champions/intercept.json"], format)
    assert distances.max() < 1e-5
    if format == "h":
        assert "double" not in Path("h_0.h").read_text()


def own_activation(operation):
    """A formula that applies one operation to z, 1 - z and 2, as far as it takes operands."""
    start = [("input", (), 0), ("constant", (), 1), ("subtract", (1, 0), 0), ("constant", (), 2)]
    operands = [index for place, index in enumerate((0, 2, 3)) if f"{{{place}}}" in PYTHON[operation]]
    return [*start, (operation, operands, 0.5)]


@pytest.mark.parametrize("format", FORMATS)
def test_the_users_own_activations_export_with_every_operation(format):
    file = Path(save_layers([1, len(PYTHON)], "own.json", clipped=False))
    data = json.loads(file.read_text())
    data["network"]["activations"] = {f"é_{operation}": own_activation(operation) for operation in PYTHON}
    for node, name in zip(data["network"]["nodes"], data["network"]["activations"], strict=True):
        node.update(activation=name, bias=0)
    for link in data["network"]["links"]:
        link["weight"] = 1
    file.write_text(json.dumps(data))

    observations = [[z] for z in (-3, -2.25, -0.75, 0, 0.25, 0.5, 1, 1.75, 2, 3.5)]
    expected = actions_of(neuroevo.load(file), observations)
    with players(export_all([file], format)) as (export,):
        bound = FORMATS[format][2]
        np.testing.assert_allclose(actions_of(export, observations), expected, rtol=bound, atol=bound)


@pytest.mark.parametrize("format", FORMATS)
def test_networks_without_links_and_outputs_that_overflow_export(format):
    files = []
    for recurrent in (False, True):
        genome, _ = mutated_genome(0, recurrent, mutations=0)
        genome.connections.clear()
        files.append(save_network(int(recurrent), recurrent, genome))
    huge = neuroevo.layered([3, 2], np.array([[1e308, 1e308] * 3 + [1e308, 0.0]]), linear_output=True)
    files.append(save(huge, "huge.json"))
    with players(export_all(files, format)) as exports:
        for file, export in zip(files, exports, strict=True):
            assert export([1, 1, 1]) == pytest.approx(neuroevo.load(file)([1, 1, 1]), abs=FORMATS[format][2])


@pytest.mark.parametrize("format", FORMATS)
def test_the_pong_champion_scores_the_same(format):
    champion = ROOT / "populations/pong.json"
    expected = [pong_score(neuroevo.load(champion), seed, steps=700) for seed in range(2)]
    assert min(expected) > 0
    with players(export_all([champion], format)) as (export,):
        assert [pong_score(export, seed, steps=700) for seed in range(2)] == expected


ODD_NAMES = ["*/ }); ??/", '"\\\n#error\r\x1b7', "</script>\u2028`${x}`", "\\input{x}%$&#^_~", "é θ 中 \u202e"]


@pytest.fixture
def oddly_named():
    network = neuroevo.layered([5, 2], np.linspace(-1, 1, 12)[None])
    return save(network, "odd.json", {"observations": ODD_NAMES, "actions": ODD_NAMES[:2]}, id=ODD_NAMES[0])


@pytest.mark.parametrize("format", ["h", "js", "onnx"])
def test_users_names_stay_text(oddly_named, format):
    assert errors([oddly_named], format)[0].max() < FORMATS[format][2]
    with players([Path(f"{format}_0{FORMATS[format][0]}")]) as (export,):
        assert export.observations == ODD_NAMES


def test_users_names_stay_text_in_a_typeset_document(oddly_named):
    neuroevo.export(oddly_named, out="odd.tex")
    command = [program("pdflatex"), "-interaction=nonstopmode", "-no-shell-escape", "-draftmode", "odd.tex"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    assert r"\text{\textbackslash{}input\{x\}\%\$\&\#" in Path("odd.tex").read_text()


@pytest.mark.parametrize(("stem", "prefix"), [("My_pong", "My_pong"), ("pong-2", "pong_2"), ("3 é", "controller_3")])
def test_a_headers_names_come_from_its_file(stem, prefix):
    header = neuroevo.export(ROOT / "populations/pong.json", out=f"{stem}.h")
    assert f"void {prefix}_step({prefix}_state *state, const float *observation, float *action)" in header.read_text()


def test_a_header_needs_only_the_maths_library_and_has_no_global_state():
    header = neuroevo.export(OLD / "neat-recurrent-normalise/champions/cartpole.json", out="pole.h")
    assert re.findall("#include (.*)", header.read_text()) == ["<math.h>"]
    compile_alone = [program("gcc"), "-std=c99", "-Wall", "-Wextra", "-Werror", "-fkeep-inline-functions", "-c"]
    subprocess.run([*compile_alone, "-x", "c", "pole.h", "-o", "pole.o"], check=True)
    symbols = [line.split()[-2:] for line in subprocess.check_output(["nm", "pole.o"], text=True).splitlines()]
    assert ["t", "pole_step"] in symbols
    assert [symbol for symbol in symbols if symbol[0] not in "tr"] == [["U", "tanh"]]


def test_thousands_of_weights_become_tables_and_loops():
    champion = save_layers([20, 64, 64, 4], "large.json", scale=0.2)
    step = neuroevo.export(champion, out="large.h").read_text().partition("large_step(large_state")[2]
    assert step.count("large_dot(") == 3
    assert step.count("\n") < 60
    assert neuroevo.export(champion, out="large.onnx", precision="single").stat().st_size < 1.5 * 4 * 5764


def test_an_onnx_model_takes_a_batch():
    champion = OLD / "neat-recurrent-normalise/champions/cartpole.json"
    rows = np.random.default_rng(0).normal(0, 0.1, (5, 4)).astype(np.float32)
    with players(export_all([champion], "onnx")) as (export,):
        state = np.zeros((5, export.session.get_inputs()[1].shape[1]))
        actions, next_state = export.session.run(["action", "next_state"], {"observation": rows, "state": state})
    np.testing.assert_allclose(actions, neuroevo.load(champion)(rows), atol=1e-5)
    assert next_state.shape == state.shape


def test_what_cannot_be_done_is_named(monkeypatch):
    champion = ROOT / "populations/pong.json"
    with pytest.raises(neuroevo.InputError, match="must be single or double, not 'half'"):
        neuroevo.export(champion, out="a.h", precision="half")
    with pytest.raises(neuroevo.InputError, match=r"A \.js file has no choice of precision"):
        invoke("export", champion, "--out", "a.js", "--precision", "single")
    (table,) = OLD.glob("comparison/trials/intercept-lookup-*[!t].json")
    with pytest.raises(neuroevo.InputError, match=r"is a lookup table, which a\.h cannot hold"):
        neuroevo.export(table, out="a.h")

    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "neuroevo.exports.onnx_model", raising=False)
    with pytest.raises(neuroevo.InputError, match="needs the 'onnx' extra"):
        neuroevo.export(champion, out="a.onnx")
    assert not list(Path().iterdir())
