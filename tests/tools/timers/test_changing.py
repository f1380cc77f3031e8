import pytest

from tests.tools.timers.dialogues import play, rows

PASTA = "set a pasta timer for 10 minutes"
BOTH = f"{PASTA}|set a rice timer for 20 minutes"
ALARM = "set an alarm for 7 am"
MUM = "remind me at 5 pm to call mum"
WEEKDAYS = "wake me every weekday at 7"
RUNG = f"{MUM}|set a tea timer for 2 seconds|..."
MUM_ROW = "reminder Mon 03-01 17:00 to call mum"

CHANGES = {
    f"{PASTA}|Increase the timer by 5 minutes": ["timer 900s pasta"],
    f"{PASTA}|two more minutes": ["timer 720s pasta"],
    f"{PASTA}|knock a minute off": ["timer 540s pasta"],
    f"{PASTA}|Make it 45.": ["timer 2700s pasta"],
    f"{PASTA}|no, 12 minutes": ["timer 720s pasta"],
    f"{PASTA}|no wait make it 8": ["timer 480s pasta"],
    f"{PASTA}|set the pasta timer to 15 minutes": ["timer 900s pasta"],
    f"{PASTA}|Can you add another five?": ["timer 900s pasta"],
    f"{PASTA}|Actually, cancel that and make it 12.": ["timer 720s pasta"],
    f"{ALARM}|Cancel it and set one for 8 instead.": ["alarm Tue 03-02 08:00"],
    f"{MUM}|Remind me at 7 instead of 5.": ["reminder Mon 03-01 19:00 to call mum"],
    f"{PASTA}|call it soup": ["timer 600s soup"],
    f"{PASTA}|pause it|...": ["timer paused pasta"],
    f"{PASTA}|pause it|...|start the timer": ["timer 600s pasta"],
    f"{PASTA}|...|restart the timer": ["timer 600s pasta"],
    f"{PASTA}|add 5 minutes|undo that": ["timer 600s pasta"],
    f"{BOTH}|pause both": ["timer paused pasta", "timer paused rice"],
    f"{BOTH}|add 5 minutes to the timer|the pasta": ["timer 1200s rice", "timer 900s pasta"],
    f"{ALARM}|make it 7:30": ["alarm Tue 03-02 07:30"],
    f"{ALARM}|half an hour earlier": ["alarm Tue 03-02 06:30"],
    f"{ALARM}|change my alarm from 7 to 8": ["alarm Tue 03-02 08:00"],
    f"{ALARM}|make it every weekday": ["alarm Tue 03-02 07:00 repeats"],
    f"{ALARM}|pause my alarm|turn my alarm back on": ["alarm Tue 03-02 07:00"],
    "set an alarm for 7|no, am": ["alarm Tue 03-02 07:00"],
    f"{MUM}|move it to Friday": ["reminder Fri 03-05 17:00 to call mum"],
    f"{MUM}|actually, remind me at 6": ["reminder Mon 03-01 18:00 to call mum"],
    f"{MUM}|remind me to call mum at 6 instead": ["reminder Mon 03-01 18:00 to call mum"],
    f"{MUM}|postpone it by a day": ["reminder Tue 03-02 17:00 to call mum"],
    f"{WEEKDAYS}|change it to 6:30": ["alarm Tue 03-02 06:30 repeats"],
    f"{WEEKDAYS}|skip tomorrow's alarm": ["alarm Wed 03-03 07:00 repeats"],
}
AFTER_RINGING = {
    f"{RUNG}|Stop the alarm.": [MUM_ROW],
    f"{RUNG}|Okay, turn it off.": [MUM_ROW],
    f"{RUNG}|cancel it|cancel it": [MUM_ROW],
    f"{RUNG}|Make it ten minutes.": [MUM_ROW, "timer 600s tea"],
    f"{RUNG}|snooze": [MUM_ROW, "timer 600s tea"],
    f"{RUNG}|snooze the tea timer for 3 minutes": [MUM_ROW, "timer 180s tea"],
    f"{RUNG}|give me five more minutes": [MUM_ROW, "timer 300s tea"],
    f"{RUNG}|wake me at 7 am": ["alarm Tue 03-02 07:00", MUM_ROW],
    f"{RUNG}|I'll be there in five minutes": [MUM_ROW],
    "remind me in 2 seconds to sit|...|remind me again in 10 minutes": ["reminder 600s to sit"],
}


@pytest.mark.parametrize(("dialogue", "expected"), (CHANGES | AFTER_RINGING).items())
def test_what_is_set_afterwards(talk, dialogue, expected):
    play(talk, dialogue)
    assert rows(talk) == expected


@pytest.mark.parametrize(
    ("before", "turn"),
    [
        (PASTA, "take 15 minutes off"),
        (PASTA, "add 5 minutes to the rice timer"),
        (PASTA, "pause the music"),
        (PASTA, "sorry, one second"),
        (PASTA, "one more thing"),
        (PASTA, "can you add 5 and 89"),
        (PASTA, "call it a day"),
        (PASTA, "no, 5 is my lucky number"),
        (f"{PASTA}|what's the capital of France", "make it 5"),
        (BOTH, "pause the timer"),
        ("set an oven timer for 10 minutes", "change the oven to 180"),
        (WEEKDAYS, "move tomorrow's alarm to 8"),
        (WEEKDAYS, "move it to Saturday"),
        (WEEKDAYS, "skip Friday's alarm"),
        (ALARM, "skip my alarm"),
        (MUM, "snooze"),
    ],
)
def test_nothing_is_changed_on_a_guess(talk, before, turn):
    play(talk, before)
    triggers = talk.state.triggers
    talk.say(turn)
    assert talk.state.triggers == triggers


def test_a_timer_that_is_turned_off_is_not_announced_again(talk):
    assert play(talk, RUNG) == ["Your tea timer is up."]
    talk.say("stop")
    assert talk.listen(120) == []
