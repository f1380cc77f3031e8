"""Answers that come from the clock, the camera or the registry."""
