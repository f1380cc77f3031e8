import asyncio
import stat
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.link import invitation as invitations
from services.link import wire
from services.link.curve import listening, new_secret_key, public_key
from services.link.invitation import Invitation, accept, as_name, parse_address, receive
from services.link.placement import services_to_move
from services.runtime.processes import wanted
from services.runtime.settings import Settings
from services.storage.pairing import Admitted, Pairing, PairingError, read_pairing, write_pairing

KEY = new_secret_key()
INVITATION = Invitation("192.0.2.1", 8766, public_key(KEY), new_secret_key())
URL = "http://127.0.0.1:1/v1"


def admitted(name="desktop", services=("asr", "tts")):
    keys = {"our_secret_key": KEY, "their_public_key": public_key(KEY)}
    return Admitted(name=name, services=services, interface="*", port=8766, **keys)


@pytest.mark.parametrize(
    "form", ["{}", "  deskmate join {}\r\n", "\ufeff'{}'", "scripts/start join {}", "`{}`"]
)
def test_an_invitation_is_read_however_it_was_pasted(form):
    line = str(INVITATION)
    assert Invitation.parse(form.format(f"{line[:60]}\n{line[60:]}")) == INVITATION


@given(st.integers(0, len(str(INVITATION)) - 1), st.text(max_size=3))
def test_a_damaged_invitation_is_refused_in_words(at, junk):
    line = str(INVITATION)
    with pytest.raises(PairingError, match="not a whole invitation"):
        Invitation.parse(line[:at])
    with suppress(PairingError):
        assert 0 < Invitation.parse(line[:at] + junk + line[at + 1 :]).port < 2**16


@pytest.mark.parametrize("text", ["", "a b", "host:0", "host:70000", "::1", "*", "a;b:1"])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(PairingError, match="not an address"):
        parse_address(text)


@given(st.text())
def test_any_host_name_makes_a_name_that_can_be_stored(text):
    assert admitted(name=f"{as_name(text)}-99").name.isascii()


async def test_only_the_invitations_own_key_is_answered(settings, monkeypatch):
    one_time_key, applications = new_secret_key(), []

    def admit(application):
        applications.append(application)
        return wire.Assignment.of(application.host_name, ("asr",), settings)

    with listening("127.0.0.1", "*", KEY, [public_key(one_time_key)]) as listener:
        port = int(listener.last_endpoint.rpartition(b":")[2])
        waiting = asyncio.create_task(receive(listener, admit))
        with monkeypatch.context() as patch, pytest.raises(PairingError, match="did not accept"):
            patch.setattr(invitations, "ANSWER_S", 0.5)
            await accept(Invitation("127.0.0.1", port, public_key(KEY), new_secret_key()), "x")
        joined = await accept(Invitation("127.0.0.1", port, public_key(KEY), one_time_key), "My PC")
        await waiting
    assert (joined.name, joined.services) == ("my-pc", ("asr",))
    assert [it.public_key for it in applications] == [public_key(joined.our_secret_key)]
    assert joined.our_secret_key != one_time_key


async def test_the_answer_is_read_even_after_the_main_machine_has_hung_up(settings):
    key = INVITATION.secret_key
    with listening("127.0.0.1", "*", KEY, [public_key(key)]) as listener:
        port = int(listener.last_endpoint.rpartition(b":")[2])
        joining = asyncio.create_task(
            accept(Invitation("127.0.0.1", port, public_key(KEY), key), "x")
        )
        await receive(listener, lambda _: wire.Assignment.of("x", ("asr",), settings))
    time.sleep(0.2)  # noqa: ASYNC251 - the joining machine is busy
    assert (await joining).services == ("asr",)


@pytest.mark.parametrize(
    ("words", "own", "refusal"),
    [
        (["broker"], {}, "cannot move"),
        (["web"], {}, "page_address"),
        (["nonsuch"], {}, "no service 'nonsuch'"),
        ([","], {}, "no service"),
        (["tts"], {}, "unpair desktop"),
        (["llm"], {}, "llm_url"),
        (["foreground"], {}, "all of llm foreground background"),
        (["llm"], {"llm_url": URL}, "Leave it out"),
    ],
)
def test_what_cannot_be_split_off_is_refused_with_the_fix(words, own, refusal):
    with pytest.raises(PairingError, match=refusal):
        services_to_move(words, Settings(**own), Pairing(admitted=(admitted(),)))


@pytest.mark.parametrize(
    ("words", "own", "given"),
    [
        (["ASR,", "tts", "asr"], {}, "asr tts"),
        (["llm", "foreground", "background"], {}, "llm foreground background"),
        (["foreground"], {"llm_url": URL}, "foreground"),
        (["background"], {"background_url": URL}, "background"),
    ],
)
def test_what_can_be_given(words, own, given):
    assert " ".join(services_to_move(words, Settings(**own), Pairing())) == given


def test_given_services_no_longer_run_here_and_the_keys_are_private(settings):
    before = {process.name for process in wanted(settings)}
    write_pairing(settings.paths, pairing := Pairing(admitted=(admitted(),)))
    assert before ^ {process.name for process in wanted(settings)} == {"asr", "tts", "link"}
    assert stat.S_IMODE(settings.paths.pairing_file.stat().st_mode) == 0o600
    assert read_pairing(settings.paths) == pairing and KEY not in repr(pairing)


@pytest.mark.parametrize("text", ["", '{"version": 2}', '{"admitted": [{"name": "x"}]}'])
def test_a_list_that_cannot_be_read_says_so(settings, text):
    (settings.paths.state / "machines.json").write_text(text)
    with pytest.raises(PairingError, match="pair again"):
        read_pairing(settings.paths)
