"""The differential fuzzer: generate, compare, reduce, store."""
