"""Listens for the wake phrase while Deskmate is asleep."""
