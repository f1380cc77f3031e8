"""The page: the talk, its charts and its controls, in the user's own browser."""
