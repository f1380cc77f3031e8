"""What `up` shows in the terminal, and the keys that it takes."""
