"""Checks of what the compiler makes, which need no run of the program."""
