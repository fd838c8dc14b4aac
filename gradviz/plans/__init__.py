"""Compile a recording to straight-line NumPy."""
