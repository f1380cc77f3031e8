from datetime import datetime

import pytest

from schemas.triggers import Timer
from services.cli.commands import manage
from services.cli.health import Survey
from services.runtime.clocks import in_local_zone
from services.tools.timers.setting import row_for, with_time


@pytest.mark.parametrize(
    ("when", "ending"),
    [
        ("tomorrow at 5 pm", "at 5:00 PM to stretch"),
        ("every Friday at 5 pm", "at 5:00 PM to stretch (next on Fri 2020-01-10)"),
        ("in 10 minutes", "in 10 minutes to stretch (due Mon 2020-01-06 12:10:00)"),
        ("every 2 hours from 9 am to 5 pm", "to stretch (due Mon 2020-01-06 13:00:00)"),
    ],
)
async def test_a_reminders_time_is_shown_once(settings, monkeypatch, capsys, when, ending):
    now = in_local_zone(datetime(2020, 1, 6, 12).astimezone())
    rule = with_time(Timer(type="reminder", seconds=1, about="to stretch"), when, now)

    async def survey(paths):
        return Survey({}, triggers=(row_for(rule, "reminder", now),))

    monkeypatch.setattr(manage, "survey", survey)
    await manage.status(settings.paths, as_json=False)
    assert capsys.readouterr().out.rstrip().endswith(ending)
