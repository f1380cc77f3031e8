"""The embedded chat server."""
