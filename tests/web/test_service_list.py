from schemas.machines import Machine
from schemas.privacy import Outflow
from schemas.system import FIRST_BEAT_S, SILENT_S, Heartbeat
from services.web.service_list import ServiceList

SPEECH = Outflow(what="Speech", host="far.example", setting="asr_url")


def beat(service, pid=1, state="ready", **more):
    return Heartbeat(service=service, pid=pid, state=state, **more)


def states(service_list, on_call=()):
    return {name: row["state"] for name, row in service_list.health(on_call).items()}


def test_a_missing_heartbeat_shows():
    service_list = ServiceList(["asr", "tts"], (), now=0)
    service_list.record(beat("asr", outflows=(SPEECH,)), 0)
    assert (states(service_list), service_list.due) == (
        {"asr": "ready", "tts": "starting"},
        SILENT_S,
    )
    service_list.tick(SILENT_S)
    assert (states(service_list), service_list.outflows) == (
        {"asr": "silent", "tts": "starting"},
        [SPEECH],
    )
    service_list.tick(FIRST_BEAT_S)
    assert (states(service_list), service_list.due) == ({"asr": "silent", "tts": "silent"}, None)


def test_a_service_that_is_turned_off_is_not_missed_and_may_come_back():
    service_list = ServiceList([], (), now=0)
    service_list.record(last := beat("asr", outflows=(SPEECH,)), 0)
    service_list.drop("asr")
    service_list.record(last, 1)
    assert (states(service_list), service_list.outflows, service_list.due) == ({}, [], None)
    service_list.record(beat("asr", pid=2), 2)
    assert states(service_list) == {"asr": "ready"}


def test_a_paired_machine_is_named_while_it_has_a_service():
    service_list = ServiceList([], (), now=0)
    service_list.record(beat("asr", machine="desktop"), 0)
    service_list.set_machines((Machine(name="desktop", connected=True, services=("asr",)),))
    assert service_list.health(())["asr"]["machine"] == service_list.outflows[0].host == "desktop"
    service_list.set_machines((Machine(name="desktop", connected=True, services=()),))
    assert (states(service_list), service_list.outflows) == ({}, [])


def test_waiting_for_a_page_to_call_is_no_failure():
    service_list = ServiceList([], (), now=0)
    for name in ("audio", "vision"):
        service_list.record(beat(name, state="unavailable"), 0)
    assert states(service_list, on_call=["audio"]) == {"audio": "waiting", "vision": "unavailable"}
