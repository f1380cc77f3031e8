"""A duplex speech model behind the MiniCPM-o realtime API, as one more source of replies."""
