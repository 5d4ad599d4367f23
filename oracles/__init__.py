"""Ways to learn what a program does. Each gives an `Outcome`."""
