"""Whatever is done to a file, it is read or refused, and what is read can be written."""

import re
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xunpu
from fixtures import pages
from xunpu import limits

ODD = [
    b"",
    b"0",
    b"-1",
    b"999999",
    b"1e400",
    b"nan",
    b"x",
    b"\xff",
    b"*^",
    b"*v",
    b"\t",
    b"\n",
    b"3/0",
    b".",
]


@pytest.fixture(scope="module")
def samples(minuet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    written = xunpu.write(minuet.until(9), folder / "a.musicxml", folder / "a.mid")
    return {path.suffix: path.read_bytes() for path in (*written, pages.FOLDER / "minuet.krn")}


@pytest.mark.parametrize("suffix", [".musicxml", ".krn", ".mid"])
@settings(max_examples=60)
@given(
    changes=st.lists(st.tuples(st.integers(0, 10**6), st.sampled_from(ODD)), min_size=1, max_size=4)
)
def test_a_damaged_file_raises_only_our_errors(suffix, changes, samples, tmp_path):
    data = samples[suffix]
    for place, odd in changes:
        fields = list(
            re.finditer(
                {".musicxml": rb"(?<=>)[^<\s]+", ".krn": rb"[^\s]"}.get(suffix, rb"(?s)."), data
            )
        )
        field = fields[place % len(fields)]
        data = data[: field.start()] + (odd[:1] if suffix == ".mid" else odd) + data[field.end() :]
    path = tmp_path / f"damaged{suffix}"
    path.write_bytes(data)
    with suppress(xunpu.XunpuError):
        copy, _ = xunpu.write(xunpu.read(path), tmp_path / "a.musicxml", tmp_path / "a.mid")
        assert copy.read_bytes().startswith(b"<?xml")


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.mxl", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("score.xml", bytes(limits.SCORE_BYTES + 1))
    with pytest.raises(xunpu.InputError, match="limit"):
        xunpu.read(tmp_path / "a.mxl")


@pytest.mark.parametrize(
    ("body", "cause"),
    [("<measure/>" * (limits.MEASURES + 1), "measures"), ("<a>" * 300 + "</a>" * 300, "depth")],
    ids=["measures", "depth"],
)
def test_xml_past_a_limit_is_refused(body, cause, from_text):
    with pytest.raises(xunpu.InputError, match=cause):
        from_text(f"<score-partwise><part>{body}</part></score-partwise>", ".xml")
