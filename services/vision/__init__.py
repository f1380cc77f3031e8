"""The camera: who is in view, and what the person at the desk is doing."""
