"""Planted bugs, and the drill that times their discovery."""
