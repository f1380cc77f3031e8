"""The recognition that `audio` and `asr` share."""
