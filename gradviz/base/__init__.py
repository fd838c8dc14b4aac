"""Errors, modes, source names and the display registry: what every layer shares."""
