"""The C oracle: a translation with no undefined behaviour, and a C compiler to run it."""
