"""Listing and cancelling whatever is set or under way."""
