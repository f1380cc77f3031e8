"""How right and how quick jobs are on the embedded model.

python -m tests.background.measure charts [FIRST LAST] | answers | turns
"""

import asyncio
import sys
import tempfile
import time
from statistics import median

from schemas.hearing import UserFinishedSpeaking, UserStartedSpeaking, UserTyped
from schemas.jobs import JobCancelled, JobFinished
from schemas.replies import ReplyOpened
from services.background.service import Background
from services.chat.client import Chat, Server
from services.chat.endpoint import CONVERSATION_SLOT
from services.llm.service import Llm
from services.runtime.settings import Settings
from tests.background.jobs import assistant, chart_job, found, plotted, search_job, user
from tests.background.search_server import Page, SearchServer
from tests.harness import alone

# Model-written and model-labelled: the request, what was told before it, and what should be drawn.
CHARTS = [
    (
        "Put those in a pie chart.",
        found("Dry air is 78.08% nitrogen, 20.95% oxygen and 0.93% argon by volume."),
        {"nitrogen": 78.08, "oxygen": 20.95, "argon": 0.93},
    ),
    (
        "Can you graph the speeds?",
        found(
            "The cheetah can reach 120 km/h (75 mph) in short bursts.",
            "A pronghorn runs at up to 88 km/h, while a lion manages 80 km/h.",
        ),
        {"cheetah": 120, "pronghorn": 88, "lion": 80},
    ),
    (
        "Show me that as a line graph.",
        found(
            "World population was 2.5 billion in 1950, 4.4 billion in 1980 and 7 billion in 2011."
        ),
        {"1950": 2.5e9, "1980": 4.4e9, "2011": 7e9},
    ),
    (
        "Draw a bar chart of the caffeine.",
        assistant("Coffee has about 95 mg of caffeine, black tea 47 mg, and cola only 22 mg."),
        {"coffee": 95, "tea": 47, "cola": 22},
    ),
    (
        "Visualize these.",
        found(
            "Teenagers need 8\u201310 hours of sleep, adults 7\u20139 hours "
            "and toddlers 11\u201314 hours."
        ),
        {"teen": (8, 10), "adult": (7, 9), "toddler": (11, 14)},
    ),
    (
        "Chart them please.",
        assistant("Earth has one moon, Mars has two, and Neptune has sixteen."),
        {"earth": 1, "mars": 2, "neptune": 16},
    ),
    (
        "Plot the rivers.",
        found("The Nile, the Amazon and the Yangtze rivers are 6,650, 6,400 and 6,300 km long."),
        {"nile": 6650, "amazon": 6400, "yangtze": 6300},
    ),
    (
        "Make a chart of that.",
        user("My rent is 1,200 dollars, I spend about 350 on groceries, and the bus costs me 80."),
        {"rent": 1200, "groceries": 350, "bus": 80},
    ),
    (
        "Graph the results.",
        found("In a 2022 poll of 1,500 adults, 46% preferred dogs, 31% cats, and 9% chose fish."),
        {"dog": 46, "cat": 31, "fish": 9},
    ),
    (
        "Compare them in a chart.",
        assistant(
            "Oslo averages -3 degrees in January. Madrid is milder, at 6, and Cairo hits 14."
        ),
        {"oslo": -3, "madrid": 6, "cairo": 14},
    ),
    (
        "Chart that for me.",
        assistant("Norway won 16 gold and 8 silver, while Germany won 12 gold and 10 silver."),
        {"norway": (16, 8), "germany": (12, 10)},
    ),
    (
        "Could you plot the heights?",
        found(
            "Finished in 2010, the Burj Khalifa stands 828 m tall and has 163 floors.",
            "Shanghai Tower is 632 m high. The Eiffel Tower, built in 1889, measures 330 m.",
        ),
        {"burj": 828, "shanghai": 632, "eiffel": 330},
    ),
    (
        "Line chart: Monday twelve, Tuesday fifteen, Wednesday nine, Thursday twenty two.",
        assistant("Hello."),
        {"monday": 12, "tuesday": 15, "wednesday": 9, "thursday": 22},
    ),
    (
        "Scatter plot of hours against score: 1 and 52, 2 and 61, 4 and 80.",
        assistant("Hello."),
        {"1": 52, "2": 61, "4": 80},
    ),
    (
        "I'd like a pie of my day with 8 hours sleeping, 9 hours at work and 7 hours free.",
        assistant("Hello."),
        {"sleep": 8, "work": 9, "free": 7},
    ),
]
QUESTIONS = {
    "How fast can a cheetah run?": 1,
    "How much caffeine is in black tea?": 3,
    "How much sleep do teenagers need?": 4,
    "How tall is the Eiffel Tower?": 11,
    "What was the world population in 1980?": 2,
}
TURNS = ("Why is the sky blue?", "Do owls sleep?", "Name a green fruit.", "Is the moon hot?")
SPEECH_S = 1.0


async def timed(probe, request):
    began = time.monotonic()
    probe.send(request)
    return await probe.expect(JobFinished), time.monotonic() - began


async def charts(probe, _settings, first="0", last=None):
    for index, (words, told, wanted) in list(enumerate(CHARTS))[int(first) : last and int(last)]:
        result, took_s = await timed(probe, chart_job(words, told, id=f"c{index}"))
        drawn = plotted(result.drawing) if result.drawing else {}
        right = len(drawn) == len(wanted) and all(
            any(name in label.lower() and drawn[label] == value for label in drawn)
            for name, value in wanted.items()
        )
        print(f"{index:2} {'right' if right else 'WRONG'} {took_s:4.1f} s  {drawn or result.text}")


async def answers(probe, _settings):
    for index, question in enumerate(QUESTIONS):
        result, took_s = await timed(probe, search_job(question, id=f"s{index}"))
        print(f"{took_s:4.1f} s  {result.text}")


async def turns(probe, settings):
    """Time to a reply's first token: with no job, and typed or spoken while a job is read."""
    chat = Chat(Server.of(settings, CONVERSATION_SLOT), lambda _: None)
    waits = {"alone": [], "typed": [], "spoken": []}
    for index, question in enumerate(TURNS):
        for how, waits_s in waits.items():
            persona = {"role": "system", "content": settings.persona}
            await chat.complete([persona, {"role": "user", "content": "Hi"}], 1)
            told = found(f"{how} {index}: " + "Owls weigh 2 kg and bats 1 kg. " * 30)
            request = chart_job("Chart them.", told, id=f"{how}{index}")
            if how != "alone":
                probe.send(
                    UserFinishedSpeaking(segment=0, text=""), ReplyOpened(reply_id="r"), request
                )
                await asyncio.sleep(0.7 + 0.09 * index)
            if how == "spoken":
                probe.send(UserStartedSpeaking(segment=1))
                await asyncio.sleep(SPEECH_S)
            began = time.monotonic()
            probe.send(UserTyped(turn_id="turn", text=question))
            await chat.complete([persona, {"role": "user", "content": question}], 1)
            waits_s.append(time.monotonic() - began)
            probe.send(JobCancelled(job_id=request.job.id))
    for how, waits_s in waits.items():
        print(f"{how:6} median {median(waits_s):.2f} s of", *(f"{wait:.2f}" for wait in waits_s))


def pages():
    for index in QUESTIONS.values():
        told = CHARTS[index][1]
        text = " ".join(source.text for source in told.sources) or told.text
        yield Page("Facts", f"https://example.org/{index}", text)


async def main(what, *arguments):
    with tempfile.TemporaryDirectory() as home, SearchServer(pages()) as web:
        settings = Settings(home=home, llm_url=None, background_url=None, **web.settings("serper"))
        async with alone(Llm, settings), alone(Background, settings) as probe:
            measure = {"charts": charts, "answers": answers, "turns": turns}[what]
            await measure(probe, settings, *arguments)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
