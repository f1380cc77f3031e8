import os
import stat

import pytest

from services.runtime.files import replacing, write_private


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    write_private(file := tmp_path / "kept", "old")
    with pytest.raises(OSError, match="full"), replacing(file) as draft:
        draft.write_text("half")
        raise OSError("full")
    assert [(it.name, it.read_text()) for it in tmp_path.glob("*kept")] == [("kept", "old")]
    assert list(tmp_path.glob(".*.draft")) == []


def test_the_bytes_are_flushed_before_the_rename_and_the_folder_after(tmp_path, monkeypatch):
    file, flushed = tmp_path / "kept", []

    def fsync(descriptor):
        flushed.append((stat.S_ISDIR(os.fstat(descriptor).st_mode), file.exists()))

    monkeypatch.setattr(os, "fsync", fsync)
    write_private(file, "new")
    assert flushed == [(False, False), (True, True)]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_link_stays_a_link(tmp_path):
    (link := tmp_path / "link").symlink_to(tmp_path / "target")
    write_private(link, "new")
    assert link.is_symlink() and (tmp_path / "target").read_text() == "new"
