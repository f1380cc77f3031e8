"""How a job ends badly."""


class Failure(Exception):
    """`spoken` is for the ear. The message, for the eye, has the cause and the cure."""

    def __init__(self, spoken: str, cause_and_cure: str) -> None:
        super().__init__(cause_and_cure)
        self.spoken = spoken
