"""One frame proves nothing."""

from dataclasses import dataclass


@dataclass
class Debounced:
    """A flag that changes once `frames` frames in a row say so. None until it first does."""

    frames: int
    value: bool | None = None
    streak: int = 0
    _rival: bool | None = None

    def update(self, seen: bool) -> bool:
        """Say whether this frame changed the flag."""
        self.streak = 0 if seen == self.value else 1 + self.streak * (seen == self._rival)
        self._rival = seen
        if self.streak < self.frames:
            return False
        self.value, self.streak = seen, 0
        return True
