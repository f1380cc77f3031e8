"""Searches and charts, done beside the talk."""
