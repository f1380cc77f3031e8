"""Stops a model from saying that it has acted, is acting or will act.

Whatever Deskmate really does is worded by code from the result, so such a claim in the model's own
prose is always false.

`stream` walks through the reply and asks at each word whether a claim begins there. It may be
a deed in the first person (`deeds`) or a statement of how things stand (`statements`). What
the user asked for (`request`) decides which rules apply. A rule that needs a word that is not yet
written raises `Undecided` (`words`), and the reply is held from that point until it comes.
"""

from services.foreground.claims.stream import ClaimFilter

__all__ = ["ClaimFilter"]
