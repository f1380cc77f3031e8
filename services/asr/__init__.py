"""Speech into words, and evidence of whether the turn is over."""
