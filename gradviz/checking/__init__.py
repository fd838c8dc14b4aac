"""Finite differences, the three-way check, and diagnosis."""
