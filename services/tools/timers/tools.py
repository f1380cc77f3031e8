"""Timers, alarms and reminders."""

from services.tools.timers import alerts, change_phrases, changing, set_phrases, setting
from services.tools.tool import Tool

TOOLS = [
    Tool(
        name="timer",
        arguments=setting.SetTimer,
        result=setting.TimerSet,
        effect="changes",
        examples=(
            "Remind me in ten minutes to call the bank.",
            "Set a pasta timer for 9 minutes.",
            "Wake me every weekday at 7.",
        ),
        cue=set_phrases.CUE,
        read=set_phrases.read,
        run=setting.run,
        answer=set_phrases.answer,
        ability="set timers, alarms and reminders",
    ),
    Tool(
        name="change_timer",
        arguments=changing.ChangeTimer,
        result=setting.TimerSet,
        effect="changes",
        examples=(
            "Add five minutes to the pasta timer.",
            "Pause the timer.",
            "Move my alarm to 8.",
        ),
        cue=change_phrases.CUE,
        read=change_phrases.read,
        run=changing.run,
        answer=change_phrases.answer,
    ),
    Tool(
        name="snooze",
        arguments=alerts.Snooze,
        result=setting.TimerSet,
        effect="changes",
        examples=("Snooze for five minutes.",),
        cue=alerts.SNOOZE_CUE,
        read=alerts.read_snooze,
        run=alerts.snooze,
    ),
    Tool(
        name="dismiss",
        arguments=alerts.Dismiss,
        result=alerts.Dismissed,
        effect="changes",
        examples=("Stop the alarm.",),
        cue=alerts.DISMISS_CUE,
        read=alerts.read_dismiss,
        run=alerts.dismiss,
    ),
]
