"""Whose turn it is, and when the user's has ended."""
