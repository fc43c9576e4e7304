import errno
import os

import pytest

from byroad import ByroadError
from byroad.io.atomic import check_output, creating_folder, discard_drafts, replacing


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    return tmp_path / "out.csv"


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), ByroadError)],
)
def test_fault_in_mid_write_leaves_the_earlier_file_and_no_draft(earlier, fault, raised):
    with pytest.raises(raised), replacing(earlier) as draft:
        draft.write_text("half")
        raise fault
    assert earlier.read_text() == "earlier"
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.skipif(os.name == "nt", reason="Windows has neither these modes nor free links")
def test_replaced_file_keeps_its_permissions_and_its_links(earlier):
    earlier.chmod(0o600)
    link = earlier.with_name("link.csv")
    link.symlink_to(earlier)
    with replacing(link) as draft:
        draft.write_text("later")
    assert (earlier.read_text(), earlier.stat().st_mode & 0o777, link.is_symlink()) == ("later", 0o600, True)


def test_drafts_can_be_discarded_without_unwinding(earlier):
    with pytest.raises(ByroadError), replacing(earlier) as draft:
        draft.write_text("half")
        discard_drafts()
        assert list(earlier.parent.iterdir()) == [earlier]


def test_output_is_refused_if_it_is_an_input_a_folder_or_nowhere(earlier):
    with pytest.raises(ByroadError, match="also an input"):
        check_output(earlier.parent / ".." / earlier.parent.name / "out.csv", [None, "osm", earlier])
    with pytest.raises(ByroadError, match="is a folder"):
        check_output(earlier.parent)
    with pytest.raises(ByroadError, match="no folder"):
        check_output(earlier.parent / "missing" / "out.csv")


def test_folder_appears_only_when_whole_and_replaces_no_files(tmp_path):
    with creating_folder(tmp_path / "out") as draft:
        (draft / "part").write_text("rows")
        assert not (tmp_path / "out").exists()
    with pytest.raises(ByroadError, match="already exists"), creating_folder(tmp_path / "out"):
        pass
    assert (tmp_path / "out" / "part").read_text() == "rows"


def test_folder_that_refuses_a_draft_fails_at_once(earlier, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "mkdir", refuse)
    with pytest.raises(ByroadError, match="Access is denied"), replacing(earlier):
        pass
