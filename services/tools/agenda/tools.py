"""Tools that work on timers and watches alike."""

from services.tools.agenda import cancelling, listing
from services.tools.tool import Tool

TOOLS = [
    Tool(
        name="cancel",
        arguments=cancelling.Cancel,
        result=cancelling.Cancelled,
        effect="deletes",
        examples=("Cancel the pasta timer.", "Stop watching my posture.", "Cancel everything."),
        cue=cancelling.CUE,
        read=cancelling.read,
        run=cancelling.run,
    ),
    Tool(
        name="list",
        arguments=listing.List,
        result=listing.Listed,
        effect="reads",
        examples=("What reminders do I have?", "What's on tomorrow?", "How long on the pasta?"),
        cue=listing.CUE,
        read=listing.read,
        run=listing.run,
    ),
]
