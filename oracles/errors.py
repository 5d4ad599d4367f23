"""The one error that oracles raise on their own account."""


class HarnessError(Exception):
    """The harness could not do its job. This says nothing about the program under test."""
