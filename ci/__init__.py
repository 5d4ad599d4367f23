"""Benchmarks and tools for Trine's own developers."""
