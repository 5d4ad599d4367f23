"""Mutation testing of the backend: `python -m ci.mutants`."""
