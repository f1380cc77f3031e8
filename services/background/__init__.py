"""Searches and charts, run alongside the conversation."""
