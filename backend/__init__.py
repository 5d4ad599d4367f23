"""The compiler: typed IR in, x86-64 machine code out. Needs only the standard library."""
