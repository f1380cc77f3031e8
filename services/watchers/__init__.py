"""Runs the user's own watchers in a separate process, so that they cannot crash other services."""
