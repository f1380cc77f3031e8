import resource
import stat
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.runtime.settings import SettingsError
from services.web.settings.writer import edited, replace

MINE = """\
# Chez moi, à la maison.
LLM-URL  =  'http://localhost:1/v1'   # the old laptop
  "Voice" = "en_US-john-medium"  # warmer

persona = '''
Be brief.
Be kind.'''

# What it costs
[prices."qwen3:4b"]
per_search = 1e-3
"""


def as_on_windows(text):
    return text.replace("\n", "\r\n").encode("utf-8-sig")


@pytest.mark.parametrize("saved", [str.encode, as_on_windows])
def test_only_the_values_change(saved):
    after = edited(saved(MINE), {"llm_url": "http://localhost:2/v1", "voice": None, "cam": False})
    expected = (
        MINE.replace("localhost:1", "localhost:2")
        .replace('"Voice" = "en_US-john-medium"  ', "")
        .replace("kind.'''\n", "kind.'''\ncam = false\n")
    )
    assert after == saved(expected)


def test_a_new_file_carries_the_version():
    assert edited(b"", {"cam": False, "voice": None}) == b"version = 1\ncam = false\n"


def test_a_heading_stays_at_the_top():
    assert edited(b"# Mine", {"cam": False}) == b"# Mine\ncam = false\n"


def test_a_setting_spelt_twice_is_changed_where_it_counts_and_removed_everywhere():
    twice = b"camera = 1\nCAMERA = 2"
    assert edited(twice, {"camera": "3"}) == b'camera = 1\nCAMERA = "3"\n'
    assert edited(twice, {"camera": None}) == b""


@given(
    st.sampled_from([MINE, "cam = true", "# no line end", "[llm_extra]\na = 1", "llm_extra.a = 1"]),
    st.dictionaries(
        st.sampled_from(["persona", "camera", "cam"]),
        st.none() | st.booleans() | st.text() | st.text("\"'\\\r\n\x1b#=[]"),
    ),
)
def test_any_text_reads_back_as_it_was_given_and_nothing_else_moves(text, changes):
    expected = {k: v for k, v in (tomllib.loads(text) | changes).items() if v is not None}
    assert tomllib.loads(edited(as_on_windows(text), changes).decode("utf-8-sig")) == expected


@pytest.fixture
def file(tmp_path):
    (tmp_path / "dotfiles").mkdir()
    (file := tmp_path / "dotfiles/settings.toml").write_bytes(b"old")
    return file


def untouched(file):
    return file.read_bytes() == b"old" and list(file.parent.iterdir()) == [file]


def test_a_link_stays_a_link_and_the_file_becomes_private(file, tmp_path):
    (link := tmp_path / "link.toml").symlink_to(file)
    replace(link, b"old", b"new")
    assert link.is_symlink() and file.read_bytes() == b"new"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_an_edit_made_meanwhile_is_not_overwritten(file):
    with pytest.raises(SettingsError, match="edited just now"):
        replace(file, b"older", b"new")
    assert untouched(file)


def test_a_write_that_runs_out_of_room_loses_nothing(file):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            replace(file, b"old", b"new")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert untouched(file)


def test_a_read_only_file_is_respected(file):
    file.chmod(0o400)
    with pytest.raises(PermissionError, match="read-only"):
        replace(file, b"old", b"new")
    assert untouched(file)
