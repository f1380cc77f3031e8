"""A small file system of the test's own, in a mount namespace of its own, filled to the brim."""

import shutil

import pytest

OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")
ON_A_FULL_DISK = """
mount -t tmpfs -o size=64k none disk || exit 9
head -c 70000 /dev/zero > disk/filler 2> /dev/null
DESKMATE_HOME=$PWD/disk/home exec deskmate up --no-audio --llm-url "$0"
"""


async def test_a_start_on_a_full_disk_gives_the_cause_and_the_cure(terminal, chat_server, tmp_path):
    if not shutil.which("unshare") or await (await terminal.start(*OWN_MOUNTS, "true")).wait():
        pytest.skip("needs Linux, and the right to make a mount namespace")
    (tmp_path / "disk").mkdir()
    said = await terminal.run(*OWN_MOUNTS, "sh", "-c", ON_A_FULL_DISK, chat_server.url, status=1)
    assert said.startswith("deskmate: The disk is full") and len(said.splitlines()) == 1
