"""The interpreter: the reference for every other oracle, and the judge of whether a run counts."""
