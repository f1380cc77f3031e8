import json
import stat

from schemas.actions import Forget, Recall, Remember
from schemas.conversation import TurnRecorded
from schemas.facts import MOST_FACTS, FactsChanged, ForgetRequested
from schemas.hearing import UserTyped
from schemas.replies import ActionUnderstood, ReplyOpened
from schemas.system import Notice, StateRequested
from services.broker.service import Broker
from tests.broker.timeline import Timeline
from tests.harness import alone

SISTER = "my sister is Ana"
VERSION_1 = '{"version":1,"facts":[{"id":"f","at":"2027-01-01T00:00:00Z","text":"I like tea"}]}'


def do(talk, action, turn_id=None):
    talk.send(UserTyped(turn_id=turn_id or f"t{len(talk.events)}", text="Do it."))
    talk.send(ActionUnderstood(reply_id=talk.reply_id, action=action))
    return talk.recorded[-1].text


def facts(talk):
    return [fact.text for fact in talk.all(FactsChanged)[-1].facts]


def test_what_is_said_is_what_was_done():
    talk = Timeline(services=())
    assert do(talk, Recall()) == "You haven't asked me to remember anything."
    assert do(talk, Remember(fact=SISTER)) == "Okay, I'll remember that your sister is Ana."
    do(talk, Remember(fact="you should call me Sam"))
    assert do(talk, Recall()) == (
        'I remember that your sister is Ana and that you said "you should call me Sam".'
    )
    forget = Forget(about="my sister", facts=(SISTER,))
    assert do(talk, forget) == "Okay, I've forgotten that your sister is Ana."
    assert "nothing to forget" in do(talk, forget)
    assert facts(talk) == ["you should call me Sam"]


def test_the_broker_never_guesses_which_fact_is_meant():
    talk = Timeline(services=())
    do(talk, Remember(fact=SISTER))
    do(talk, Forget())
    do(talk, Forget(about=SISTER))
    assert facts(talk) == [SISTER]


def test_a_fact_is_kept_once_and_its_first_half_not_at_all():
    talk = Timeline(services=())
    do(talk, Remember(fact="my sister"), "turn")
    do(talk, Remember(fact=SISTER), "turn")
    do(talk, Remember(fact=SISTER.lower()))
    assert facts(talk) == [SISTER.lower()]


def test_a_forgetting_that_goes_on_with_please_is_not_denied():
    talk = Timeline(services=())
    do(talk, Remember(fact=SISTER))
    said = do(talk, Forget(about="my sister", facts=(SISTER,)), "turn")
    assert do(talk, Forget(about="my sister"), "turn") == said


def test_past_the_limit_a_fact_is_refused_and_none_is_lost():
    talk = Timeline(services=())
    for number in range(MOST_FACTS + 1):
        said = do(talk, Remember(fact=f"box {number} is full"))
    assert "can't keep more" in said
    assert facts(talk) == [f"box {number} is full" for number in range(MOST_FACTS)]
    assert do(talk, Recall()).endswith(f"The page lists all {MOST_FACTS}.")


async def test_facts_outlive_the_broker_in_a_private_file_until_deleted(settings):
    file = settings.paths.state / "facts.json"
    file.write_text(f"\ufeff{VERSION_1}\r\n", encoding="utf-8")
    async with alone(Broker, settings) as probe:
        probe.send(UserTyped(turn_id="t", text="Remember that my sister is Ana."))
        opened = await probe.expect(ReplyOpened)
        probe.send(ActionUnderstood(reply_id=opened.reply_id, action=Remember(fact=SISTER)))
        await probe.expect(TurnRecorded, lambda event: event.turn.role == "assistant")
    async with alone(Broker, settings) as probe:
        probe.send(StateRequested())
        assert [it.text for it in (await probe.expect(FactsChanged)).facts] == [
            "I like tea",
            SISTER,
        ]
        probe.send(ForgetRequested(id="f"))
        await probe.expect(FactsChanged, lambda event: len(event.facts) == 1)
    assert [fact["text"] for fact in json.loads(file.read_text())["facts"]] == [SISTER]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


async def test_unreadable_facts_are_set_aside_not_overwritten(settings, start):
    (settings.paths.state / "facts.json").write_text(VERSION_1[:-9])
    probe = await start(Broker, settings)
    probe.beat("foreground")
    notice = await probe.expect(Notice)
    (aside,) = settings.paths.state.glob("*.unread")
    assert aside.read_text() == VERSION_1[:-9]
    assert str(aside) in notice.text
