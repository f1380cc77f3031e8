"""Runs the real services on scripted or recorded input: `demo`, `bench`, `record` and `replay`."""
