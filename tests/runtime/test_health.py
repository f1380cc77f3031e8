from schemas.system import FIRST_BEAT_S, SILENT_S, Heartbeat
from services.runtime.health import ServiceHealth


def beat(service="asr", pid=1, state="ready"):
    return Heartbeat(service=service, pid=pid, state=state)


def tracking(*beats):
    health = ServiceHealth()
    for it in beats:
        health.record(it, 0)
    return health


def test_a_service_is_ready_until_it_falls_silent():
    health = tracking(beat(), beat("tts", state="starting"))
    assert health.ready_services(SILENT_S - 1) == {"asr"}
    assert not health.is_ready("asr", "tts", now=0) and not health.is_ready("vision", now=0)
    assert health.ready_services(SILENT_S) == set()


def test_a_started_service_has_longer_for_its_first_heartbeat():
    health = ServiceHealth()
    health.expect("asr", 0)
    assert not health["asr"].is_silent(SILENT_S) and not health.is_ready("asr", now=0)
    assert health["asr"].is_silent(FIRST_BEAT_S)


def test_a_service_becomes_ready_once_in_each_process():
    assert tracking(beat(state="starting")).becomes_ready(beat())
    assert tracking(beat()).becomes_ready(beat(pid=2))
    assert not tracking(beat()).becomes_ready(beat())


def test_the_last_heartbeat_of_a_retired_process_is_ignored():
    health = tracking(beat())
    health.retire("asr")
    assert not health.record(beat(), 1)
    assert health.record(beat(pid=2), 1)


def test_a_pause_of_the_whole_instance_does_not_count_as_silence():
    health = tracking(beat(), beat("tts"))
    health.discount_pause(100)
    assert health.ready_services(100) == {"asr", "tts"}
    health.record(beat(), 103)
    health.discount_pause(104)
    assert health.ready_services(104) == {"asr"}
