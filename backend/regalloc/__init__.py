"""Register allocation. It knows instructions only through `InsnProperties`."""
