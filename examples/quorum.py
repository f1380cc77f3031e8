"""Says when enough people are in view to start, and when there no longer are.

Copy this file into the `watchers` folder of Deskmate's home. See docs/guide/watches.md.
"""

from schemas.vision import PersonCountChanged

QUORUM = 3

had_quorum = False


def on_person_count_changed(event: PersonCountChanged) -> str | None:
    global had_quorum
    has_quorum = event.count >= QUORUM
    if has_quorum == had_quorum:
        return None
    had_quorum = has_quorum
    return f"{event.count} people are here. We have a quorum." if has_quorum else "Quorum lost."
