import logging
import threading

import numba
import pytest
from filelock import FileLock

from neuroevo.numerics import kernel_cache
from neuroevo.numerics.compiler import compiled, is_awaited, kernel
from neuroevo.numerics.kernel_cache import source_stamp


def test_editing_any_kernel_invalidates_the_cache(tmp_path):
    file = tmp_path / "maths.py"
    file.write_text("before")
    before = source_stamp.__wrapped__(tmp_path)
    file.write_text("after")
    assert source_stamp.__wrapped__(tmp_path) != before


def doubled(x):
    return 2 * x


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    """Gives kernels an empty cache, and lists the modules that are said to be compiling."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    said = []
    monkeypatch.setattr(logging.getLogger("neuroevo.numerics.compiler"), "info", lambda _, name: said.append(name))
    return said


def test_each_version_is_compiled_once_and_stale_files_go(compilations, monkeypatch, tmp_path):
    assert is_awaited(compiled(doubled))
    for _ in range(2):
        assert (compiled(doubled)(2), compiled(doubled)(0.25)) == (4, 0.5)
    assert compilations == [__name__] * 2
    assert not is_awaited(compiled(doubled))

    monkeypatch.setattr(kernel_cache, "source_stamp", lambda *_: "edited")
    assert compiled(doubled)(2) == 4
    assert len(compilations) == 3
    assert len(list(tmp_path.rglob("*.nbc"))) == 2


def test_a_kernel_that_another_process_is_compiling_is_waited_for_and_loaded(compilations, tmp_path):
    compiled(doubled)(2)
    (index,) = tmp_path.rglob("*.nbi")
    content = index.read_bytes()
    index.unlink()
    function = compiled(doubled)
    waiter = threading.Thread(target=function, args=(2,))
    with FileLock(index.with_suffix("").with_suffix(".lock")):
        waiter.start()
        waiter.join(0.5)
        assert waiter.is_alive()
        index.write_bytes(content)
    waiter.join()
    assert (function.stats.cache_hits.total(), function.stats.cache_misses.total()) == (1, 0)


@kernel
def _loud(x):
    print(x)
    if x < 0:
        raise ValueError("negative")
    return x


@kernel
def _through(x):
    return _loud(x) + _loud(x + 1)


def test_inner_kernels_print_and_raise_for_any_caller(capsys):
    for caller in (compiled, numba.njit):
        function = caller(lambda x: _through(x) + _loud(x))
        assert function(1.5) == 5.5
        assert capsys.readouterr().out.split() == ["1.5", "2.5", "1.5"]
        with pytest.raises(ValueError, match="negative"):
            function(-1.0)
        capsys.readouterr()
