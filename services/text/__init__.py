"""Reading and writing English. A library: it has no process, and no I/O but loading a model."""
