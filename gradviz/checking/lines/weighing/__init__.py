"""How likely each statement is to hold the slip. Start at odds.py."""
