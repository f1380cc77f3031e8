"""A Reachy Mini that moves with the conversation and turns to whoever speaks."""
