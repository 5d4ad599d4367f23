"""From a failure to its cause: who is wrong, in which stage, by which rule, and at which value."""
