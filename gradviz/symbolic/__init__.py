"""A Trace as SymPy expressions."""
