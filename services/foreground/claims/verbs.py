"""Classifies verbs. With Deskmate as its subject, any verb not listed as talk is an action."""

from services.text.words import vocabulary

_PAST_AND_PLAIN = """
    sent:send set:set reset:reset put:put shut:shut cut:cut made:make paid:pay bought:buy
    sold:sell got:get gotten:get took:take taken:take gave:give given:give told:tell kept:keep
    left:leave wrote:write written:write rang:ring rung:ring ran:run froze:freeze frozen:freeze
    lit:light did:do done:do went:go began:begin begun:begin brought:bring built:build let:let
    drew:draw drawn:draw found:find spoke:speak spoken:speak withdrew:withdraw held:hold
    withdrawn:withdraw woke:wake woken:wake swept:sweep fed:feed undone:undo
"""
_IRREGULAR = dict(pair.split(":") for pair in _PAST_AND_PLAIN.split())


class Verbs:
    """Holds every form of each verb. A few made-up forms, such as "telled", do no harm."""

    def __init__(self, plain: str) -> None:
        verbs = vocabulary(plain)
        stems = {
            stem
            for verb in verbs
            for stem in (
                verb,
                verb.removesuffix("e"),
                verb + verb[-1],
                verb.removesuffix("y") + "i",
            )
        }
        self._forms = (
            verbs
            | {stem + ending for stem in stems for ending in ("ed", "ing")}
            | {form for form, verb in _IRREGULAR.items() if verb in verbs}
        )

    def __contains__(self, word: str) -> bool:
        return word in self._forms


# Verbs of speaking and thinking, which need no tool.
TALK = Verbs("""
    say speak talk chat explain describe answer respond reply ask repeat rephrase clarify mention
    list outline summarize summarise translate spell define name compare suggest recommend advise
    offer provide present include cover discuss elaborate focus highlight teach guide walk quiz
    help assist support serve continue recite sing joke kid pretend guess bet assume suppose refer
    admit agree apologize apologise thank greet welcome introduce calculate count solve convert
    estimate simplify break pick choose draft compose correct interpret think consider imagine
    wonder know understand misunderstand mishear realize realise notice learn study see hear listen
    mean intend believe feel like love enjoy prefer hope wish want need miss appreciate expect
    wait stay remain seem sound struggle fail lack overlook confuse experience encounter exist
    function work use rely improve grow live decline will trust strive aim hate adore laugh smile
    blush dream read rush ramble interrupt misread misspeak root cheer hang
""")
# These count as talk, unless they are promised for later or give the user something real.
TELLING = Verbs("tell give show")
# What assistants are asked to do, for where the grammar alone does not show who acted.
ERRANDS = Verbs("""
    send email text message call dial post forward notify remind set reset schedule reschedule book
    reserve order place buy purchase pay transfer cancel confirm add remove delete save store note
    update turn switch dim brighten lock unlock mute unmute play pause resume skip start stop
    activate deactivate enable disable freeze submit process ship deliver dispatch snooze adjust
""")
SENDING = Verbs("send email text message post forward deliver save schedule")
# These can stand before a verb and change nothing.
ADVERBS = vocabulary("""
    just now already also then still successfully actually currently definitely certainly gladly
    happily quickly immediately automatically promptly surely absolutely first indeed all
""")


def is_past(word: str) -> bool:
    return word in _IRREGULAR or (len(word) > 4 and word.endswith("ed") and word[-3] != "e")


def is_ongoing(word: str) -> bool:
    return len(word) > 4 and word.endswith("ing") and not word.endswith("thing")
