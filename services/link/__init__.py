"""The connection to paired machines: a process at each end carries the bus between them."""
