"""The microphone and the loudspeaker, on one clock."""
