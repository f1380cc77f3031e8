"""What is set, in a form that a table of expectations can hold. The clock starts at Monday noon."""

from dateutil import tz


def row(trigger, now):
    """As "timer 600s pasta" or "reminder Fri 03-05 15:00 repeats to call Ann"."""
    rule = trigger.rule
    if rule.kind == "watch":
        return f"watch {rule.when}"
    if trigger.due is None:
        when = "paused"
    elif rule.seconds:
        when = f"{round((trigger.due - now).total_seconds())}s"
    else:
        when = f"{trigger.due.astimezone(tz.tzlocal()):%a %m-%d %H:%M}"
    said = rule.say and f'"{rule.say}"'
    return " ".join(filter(None, [rule.type, when, rule.repeating and "repeats", rule.about, said]))


def rows(talk):
    return sorted(row(trigger, talk.date) for trigger in talk.state.triggers)


def play(talk, dialogue):
    """Turns are split by "|", and "..." lets a 2 second timer ring. Returns the last reply."""
    for turn in dialogue.split("|"):
        reply = talk.listen(4) if turn == "..." else talk.say(turn)
    return reply
