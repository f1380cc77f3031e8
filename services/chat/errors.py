"""Why a chat server gave no answer."""


class ChatError(Exception):
    """The model gave no whole answer. The message has the cause and the cure."""


class ContextFull(ChatError):
    """The prompt is longer than the server takes."""


class Refusal(ChatError):
    """The server reported an error, which another form of the request may avoid."""

    def __init__(self, status: int, cause: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.cause = cause  # in the server's words, and whole
