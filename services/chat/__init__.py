"""Where the chat model is, and how it is asked."""
