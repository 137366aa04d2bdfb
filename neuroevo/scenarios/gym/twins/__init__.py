"""Compiled twins of Gymnasium's own environments, which play their training and validation episodes.

A twin rounds wherever Gymnasium does, in the same order, and calls the same C library. So a run has the same scores
with it as without, even on a chaotic task. Sums and products here must not be rearranged.
"""
