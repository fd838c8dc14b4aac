"""One forward and backward run as plain data."""
