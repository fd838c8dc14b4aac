"""Measurements of gradviz beside its peers. Run them with `python -m benchmarks`."""
