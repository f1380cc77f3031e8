"""The events that cross the bus, and their one codec. Imports nothing else of ours."""
