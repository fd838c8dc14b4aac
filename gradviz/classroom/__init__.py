"""Exercises and worksheets."""
