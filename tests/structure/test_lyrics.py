import csv
import io
import json
from pathlib import Path

import pytest

from structure.lyrics import Index, Text, read_collection

TEXTS = [
    Text("mill", 'The miller\'s daughter went down to the water / And she sang, "come over"'),
    Text("mill-scots", "The millar's dochter gaed doun tae the watter / An she sang come ower"),
    Text("king", "The king rode out with sword in hand / And never more came home"),
    Text("river", "黄河流水向东去，哥哥走西口。"),
    Text("moon", "月亮出來照山頭 / 妹妹在門前望"),
]


def found(query):
    return [hit.text.id for hit in Index(TEXTS).search(query)]


def test_a_whole_song_finds_itself_and_then_its_version_in_other_spelling():
    assert found(TEXTS[0].text)[:2] == ["mill", "mill-scots"]


def test_chinese_needs_no_spaces_and_either_script_finds_the_other():
    assert found("山头") == ["moon"]
    assert found("黃河向東") == ["river"]
    assert found("xylophone") == []


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_a_table_from_a_spreadsheet_is_the_clean_one(tmp_path, delimiter, encoding):
    rows = [
        ["Our songs", ""],
        ["", ""],
        ["ID", " Text"],
        *([t.id, t.text] for t in TEXTS),
        ["", ""],
    ]
    csv.writer(sheet := io.StringIO(), delimiter=delimiter).writerows(rows)
    (tmp_path / "songs.csv").write_bytes(sheet.getvalue().encode(encoding))
    assert read_collection(tmp_path / "songs.csv") == TEXTS


def test_the_command_searches_a_folder_and_shows_the_matching_line(command):
    Path("songs").mkdir()
    for text in TEXTS:
        Path("songs", f"{text.id}.txt").write_text(text.text, encoding="utf-8")
    best = json.loads(command("lyrics", "songs", "--query", "SWORD", "--json")[1])["results"][
        "query"
    ][0]
    assert (best["id"], best["lines"]) == ("king.txt", ["The king rode out with sword in hand"])
    assert command("lyrics", "songs", "--query", " ?") == (
        1,
        "",
        "xunpu: the query holds no words\n",
    )


def test_valid_utf_8_is_read_as_that():
    (text,) = read_collection(Path(__file__).parents[1] / "faults/lyrics")
    assert text.text.endswith("the river runs 铰干铂端\n")


@pytest.mark.parametrize(
    ("line", "alike"),
    [("孔雀东南飞", "孔雀东飞 / 东南孔雀"), ("down by the river", "by the river, down by")],
)
def test_a_long_text_with_the_very_line_comes_before_short_ones_like_it(line, alike):
    long = " / ".join([*(text.text for text in TEXTS), line, *(f"verse {n}" for n in range(200))])
    index = Index([*TEXTS, Text("short", alike), Text("part", f"oh {line}"), Text("long", long)])
    assert [hit.text.id for hit in index.search(line, 3)] == ["long", "part", "short"]
