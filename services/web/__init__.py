"""The page: the conversation, its charts and its controls, in the user's own browser."""
