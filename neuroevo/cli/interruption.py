"""Ctrl-C and SIGTERM, which both stop a command the same way."""

import sys

happened = False


def handle(_signal: int, _frame: object) -> None:
    global happened
    happened = True
    # Raised inside a finaliser or one of the compiler's callbacks, it is printed and dropped. `check` repeats it.
    sys.unraisablehook = lambda _: None
    raise KeyboardInterrupt


def check() -> None:
    if happened:
        raise KeyboardInterrupt
