"""The generator of well-typed programs that always end and are never undefined."""
