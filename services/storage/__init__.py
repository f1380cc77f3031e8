"""The files of a home, each with its versioned format."""
