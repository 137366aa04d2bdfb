import os
import pty
import subprocess

import pytest

from tests.support import (
    COMMAND,
    small,
    write_config,
)


def test_a_terminal_gets_a_bar_with_the_time_left():
    reader, terminal = pty.openpty()
    arguments = [*COMMAND, "run", write_config(small("pong", generations=60))]
    process = subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
    )
    os.close(terminal)
    shown = b""
    with pytest.raises(OSError, match="Input/output"):
        while True:
            shown += os.read(reader, 4096)
    assert "━" in shown.decode()
    assert b" left" in shown
    assert b"scripted:follow" in process.communicate()[0]
