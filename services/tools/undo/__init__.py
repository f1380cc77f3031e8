"""Undoing the latest change."""
