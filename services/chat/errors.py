"""Why a chat server gave no answer."""


class ChatError(Exception):
    """The model gave no complete answer. The message gives the cause and the fix."""


class ContextFull(ChatError):
    """The prompt is longer than the server takes."""


class Refusal(ChatError):
    """The server reported an error, which another form of the request may avoid."""

    def __init__(self, status: int, cause: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.cause = cause  # the server's own message, in full
