"""The line to other machines: one process at each end, which carries the bus between them."""
