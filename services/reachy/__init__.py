"""Reachy Mini's SDK, for the services that use its microphone, loudspeaker or camera."""
