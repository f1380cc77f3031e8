from schemas.system import FIRST_BEAT_S, SILENT_S, Heartbeat
from services.link.attendance import FIRST_CALL_S, Attendance


def beat(pid=7, service="asr"):
    return Heartbeat(service=service, pid=pid, state="ready")


def states(attendance, now):
    return [it.state for it in attendance.stand_ins(now)]


def connected():
    attendance = Attendance("desktop", ["asr"], 0)
    attendance.serving(["asr"], 0)
    assert attendance.hear(beat(), 0).machine == "desktop"
    return attendance


def test_a_machine_is_given_a_moment_to_call_before_it_is_missed():
    attendance = Attendance("desktop", ["asr"], 0)
    assert states(attendance, 0) == ["starting"]
    assert "deskmate unpair desktop" in attendance.stand_ins(FIRST_CALL_S)[0].detail


def test_a_service_that_hangs_on_a_connected_machine_shows():
    attendance = connected()
    assert states(attendance, 1) == []
    assert "`deskmate logs asr` there" in attendance.stand_ins(SILENT_S)[0].detail


def test_a_service_that_is_restarted_is_starting_until_its_new_process_is_heard():
    attendance = connected()
    attendance.restarting("asr", 1)
    attendance.serving(["asr"], 1)
    assert attendance.hear(beat(), 1) is None
    assert states(attendance, FIRST_BEAT_S) == ["starting"]
    assert attendance.hear(beat(pid=8), 2)


def test_a_machine_does_not_speak_for_a_service_that_it_was_not_given():
    assert connected().hear(beat(service="broker"), 1) is None


def test_a_service_that_the_settings_there_turn_off_is_not_missed():
    attendance = connected()
    attendance.serving([], 1)
    attendance.lose(2)
    assert states(attendance, 100) == []
