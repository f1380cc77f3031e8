"""A Reachy Mini that moves with the talk and turns to whoever speaks."""
