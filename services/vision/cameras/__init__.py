"""Cameras: a device, a file, the page or a robot."""
