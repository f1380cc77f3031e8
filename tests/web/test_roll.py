from schemas.machines import Machine
from schemas.privacy import Outflow
from schemas.system import FIRST_BEAT_S, SILENT_S, Heartbeat
from services.web.roll import Roll

SPEECH = Outflow(what="Speech", host="far.example", setting="asr_url")


def beat(service, pid=1, state="ready", **more):
    return Heartbeat(service=service, pid=pid, state=state, **more)


def states(roll, on_call=()):
    return {name: row["state"] for name, row in roll.health(on_call).items()}


def test_a_missing_heartbeat_shows():
    roll = Roll(["asr", "tts"], (), now=0)
    roll.note(beat("asr", outflows=(SPEECH,)), 0)
    assert (states(roll), roll.due) == ({"asr": "ready", "tts": "starting"}, SILENT_S)
    roll.tick(SILENT_S)
    assert (states(roll), roll.outflows) == ({"asr": "silent", "tts": "starting"}, [SPEECH])
    roll.tick(FIRST_BEAT_S)
    assert (states(roll), roll.due) == ({"asr": "silent", "tts": "silent"}, None)


def test_a_service_that_is_turned_off_is_not_missed_and_may_come_back():
    roll = Roll([], (), now=0)
    roll.note(last := beat("asr", outflows=(SPEECH,)), 0)
    roll.drop("asr")
    roll.note(last, 1)
    assert (states(roll), roll.outflows, roll.due) == ({}, [], None)
    roll.note(beat("asr", pid=2), 2)
    assert states(roll) == {"asr": "ready"}


def test_a_paired_machine_is_named_while_it_has_a_service():
    roll = Roll([], (), now=0)
    roll.note(beat("asr", machine="desktop"), 0)
    roll.place((Machine(name="desktop", connected=True, services=("asr",)),))
    assert roll.health(())["asr"]["machine"] == roll.outflows[0].host == "desktop"
    roll.place((Machine(name="desktop", connected=True, services=()),))
    assert (states(roll), roll.outflows) == ({}, [])


def test_waiting_for_a_page_to_call_is_no_fault():
    roll = Roll([], (), now=0)
    for name in ("audio", "vision"):
        roll.note(beat(name, state="unavailable"), 0)
    assert states(roll, on_call=["audio"]) == {"audio": "waiting", "vision": "unavailable"}
