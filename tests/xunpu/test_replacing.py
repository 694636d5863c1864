import os

import pytest

import xunpu
from xunpu.files import write_outputs


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_replaced_file_keeps_its_permissions(mode, minuet, tmp_path):
    (path := tmp_path / "piece.musicxml").write_text("old")
    path.chmod(mode)
    os.utime(path, (0, 0))
    xunpu.write(minuet, path)
    assert (path.stat().st_mode & 0o777, xunpu.read(path).title) == (mode, minuet.title)
    assert path.stat().st_mtime > 0


def test_nothing_is_replaced_unless_all_has_reached_the_disk(tmp_path, monkeypatch):
    def flush(descriptor):
        if os.fstat(descriptor).st_size == len(b"too much"):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", flush)
    (tmp_path / "b").write_text("old")
    with pytest.raises(xunpu.OutputError, match="No space"):
        write_outputs({tmp_path / "a": b"too much", tmp_path / "b": b"new"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"b": "old"}
