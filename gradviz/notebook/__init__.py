"""Magics, widgets and rich displays."""
