"""Checks of the WebAssembly front end against the specification and against wasmtime."""
