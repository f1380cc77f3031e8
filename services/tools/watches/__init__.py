"""Speaking up when something is seen or heard."""
