"""The CLI commands, with one module for each command or group of related commands."""
