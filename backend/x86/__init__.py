"""The x86-64 target: System V, and the instructions of x86-64-v2."""
