import os
import sys
import time

import psutil
import pytest

from neuroevo.reporting.background import drawn_meanwhile

HERE = os.getpid()
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")


def _place():
    return b"here" if os.getpid() == HERE else b"elsewhere"


def _dies_elsewhere():
    return b"here" if os.getpid() == HERE else os._exit(1)


@pytest.mark.parametrize(("workers", "first"), [(1, b"here"), (2, b"elsewhere")])
def test_what_the_other_process_does_not_deliver_is_drawn_here(workers, first):
    with drawn_meanwhile([_place, _dies_elsewhere, _place], workers) as images:
        pass
    assert images == [first, b"here", b"here"]


def test_an_error_leaves_no_process_behind():
    before = psutil.Process().children()
    with pytest.raises(KeyError), drawn_meanwhile([lambda: time.sleep(100)], workers=2):
        raise KeyError
    assert psutil.Process().children() == before
