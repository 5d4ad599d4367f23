"""Running the backend's machine code, in Unicorn and on the real CPU."""
