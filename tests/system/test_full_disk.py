"""A small file system of the test's own, in a mount namespace of its own, filled to the brim."""

import shutil

import pytest

OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")
ON_A_FULL_DISK = """
mount -t tmpfs -o size=64k none disk || exit 9
head -c 70000 /dev/zero > disk/filler 2> /dev/null
DESKMATE_HOME=$PWD/disk/home exec deskmate up --no-audio --llm-url "$0"
"""
FILLING_UP = """
mount -t tmpfs -o size=2m none disk || exit 9
export DESKMATE_HOME=$PWD/disk/home
start() {
    deskmate up --no-audio --llm-url "$0" > /dev/null 2>&1 &
    for _ in $(seq 120); do deskmate status > /dev/null 2>&1 && return; sleep 0.5; done
}
start
deskmate say "Remember that the door code is 4471."
head -c 3000000 /dev/zero > disk/filler 2> /dev/null
deskmate say "Remind me in an hour to stretch."
deskmate say "Forget the door code."
deskmate say "What's the door code?"
rm disk/filler
deskmate say "Remind me in two hours to eat."
deskmate down > /dev/null && wait
start
deskmate say "What reminders do I have?"
deskmate down > /dev/null
"""


@pytest.fixture(autouse=True)
async def own_disk(terminal, tmp_path):
    if not shutil.which("unshare") or await (await terminal.start(*OWN_MOUNTS, "true")).wait():
        pytest.skip("needs Linux, and the right to make a mount namespace")
    (tmp_path / "disk").mkdir()


async def test_a_change_that_cannot_be_written_is_refused(terminal, chat_server):
    said = await terminal.run(*OWN_MOUNTS, "sh", "-c", FILLING_UP, chat_server.url)
    _, reminder, forgetting, code, later, listed = said.splitlines()
    refusal = "I can't save that: No space left on device. So I've changed nothing."
    assert reminder == forgetting == refusal
    assert "4471" in code and later.startswith("Okay")
    assert "eat" in listed and "stretch" not in listed


async def test_a_start_on_a_full_disk_gives_the_cause_and_the_fix(terminal, chat_server):
    said = await terminal.run(*OWN_MOUNTS, "sh", "-c", ON_A_FULL_DISK, chat_server.url, status=1)
    assert said.splitlines()[-1].startswith("deskmate: The disk is full")
