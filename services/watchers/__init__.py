"""The user's own watchers, kept apart from everything that they could harm."""
