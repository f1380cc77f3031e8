"""Live interpreting into English."""
