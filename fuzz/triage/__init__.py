"""Findings by cause: reducing and sorting them, their buckets, and whether each still fails."""
