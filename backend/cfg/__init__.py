"""Control-flow graphs over any instruction type, and what can be learnt from their shape."""
