"""The reply in progress, and the announcements that wait for it to end."""
