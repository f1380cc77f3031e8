"""Stops a model from saying that it has acted, is acting or will act.

Every real action is confirmed with text from its tool, so such a claim in the model's own
prose is always false.

`stream` walks through the reply and checks at each word whether a claim starts there. A claim is
either in the first person (`first_person`) or a statement of how things stand (`statements`). What
the user asked for (`request`) decides which rules apply. A rule that needs a word that has not been
written yet raises `Undecided` (`words`), and the reply is held until that word arrives.
"""

from services.foreground.claims.stream import ClaimFilter

__all__ = ["ClaimFilter"]
