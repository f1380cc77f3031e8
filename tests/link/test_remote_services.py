from schemas.system import FIRST_BEAT_S, SILENT_S, Heartbeat
from services.link.remote_services import FIRST_CONNECTION_S, RemoteServices


def beat(pid=7, service="asr"):
    return Heartbeat(service=service, pid=pid, state="ready")


def states(remote, now):
    return [it.state for it in remote.substitute_beats(now)]


def connected():
    remote = RemoteServices("desktop", ["asr"], 0)
    remote.set_running(["asr"], 0)
    assert remote.record(beat(), 0).machine == "desktop"
    return remote


def test_a_machine_is_given_time_to_connect_before_it_is_unavailable():
    remote = RemoteServices("desktop", ["asr"], 0)
    assert states(remote, 0) == ["starting"]
    assert "deskmate unpair desktop" in remote.substitute_beats(FIRST_CONNECTION_S)[0].detail


def test_a_service_that_hangs_on_a_connected_machine_shows():
    remote = connected()
    assert states(remote, 1) == []
    assert "`deskmate logs asr` there" in remote.substitute_beats(SILENT_S)[0].detail


def test_a_service_that_is_restarted_is_starting_until_its_new_process_is_heard():
    remote = connected()
    remote.restarting("asr", 1)
    remote.set_running(["asr"], 1)
    assert remote.record(beat(), 1) is None
    assert states(remote, FIRST_BEAT_S) == ["starting"]
    assert remote.record(beat(pid=8), 2)


def test_a_machine_cannot_send_heartbeats_for_a_service_that_it_was_not_given():
    assert connected().record(beat(service="broker"), 1) is None


def test_a_service_that_the_settings_there_turn_off_is_not_missed():
    remote = connected()
    remote.set_running([], 1)
    remote.set_disconnected(2)
    assert states(remote, 100) == []
