"""Python's and numpy's functions and containers, written in the plain Python that the compiler translates.

A test such as `isinstance` on an argument is settled while compiling, and a loop over a tuple is written out. In a
module that sets INTEGERS_WRAP, whole numbers wrap around at 64 bits, and `>>` shifts in zeros.
"""
