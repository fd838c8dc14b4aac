"""Diagrams, tables and the player."""
