"""Every speed that Trine promises, beside its peer in one run: `python -m ci.speed`."""
