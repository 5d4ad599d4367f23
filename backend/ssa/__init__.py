"""The SSA form: its construction from trees, and the passes over it."""
