"""Stops a model from saying that it has acted, is acting or will act.

Whatever Deskmate really does is worded by code from the result, so such a claim in the model's own
prose is always false.
"""

from services.foreground.claims.stream import ClaimFilter

__all__ = ["ClaimFilter"]
