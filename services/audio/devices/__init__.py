"""Microphones and loudspeakers: a sound card, the page, a robot, or files."""
