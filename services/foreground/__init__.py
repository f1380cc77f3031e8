"""Understands a turn, and streams the model's reply to it."""
