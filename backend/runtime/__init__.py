"""Run-time support for compiled code: unwinding, collection and profiling, written in the IR."""
