"""Takes and sound, asked for as the page does."""

import json
import shutil
import time
from dataclasses import replace
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from tests.facts import kern, symbols, written
from xunpu.formats.musicxml import read_musicxml, write_musicxml
from xunpu.score.marks import closing_tempo

FILES = Path(__file__).parents[2] / "faults/studio"
AIR = ("4c 4d 4e 4f", "2g 2a", "4g 4e 4d 4e", "1c")


def fetch(address, body=None):
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    with urlopen(Request(address, data, {"Content-Type": "application/json"})) as answer:
        return answer.read()


class Piece:
    def __init__(self, server, number):
        self._address = f"{server.address}api/pieces/{number}"

    def get(self, path=""):
        return json.loads(fetch(self._address + path))

    def post(self, path, **body):
        fetch(self._address + path, body | {"revision": self.get()["revision"]})

    def hear(self, **asked):
        return json.loads(fetch(self._address + "/sound", asked))

    def edit(self, kind, **fields):
        self.post("/edits", edit={"kind": kind, **fields})

    def compose(self, **request):
        self.post("/takes", request=request)
        return self.get("/takes")[0]["id"]

    def notes(self):
        notes, bars = [], len(self.get()["measures"])
        while (drawn := notes[-1]["measure"] if notes else 0) < bars:
            notes += self.get(f"/stretches/{drawn + 1}?width=5000")["notes"]
        return notes

    def note(self, measure, index=0):
        return [note["id"] for note in self.notes() if note["measure"] == measure][index]

    def score(self):
        return read_musicxml(fetch(self._address + "/export/musicxml"))


@pytest.fixture
def imported(server):
    def piece_of(score):
        address = f"{server.address}api/uploads/pieces"
        fetch(f"{address}?name=a.xml", write_musicxml(score))
        while not (job := json.loads(fetch(address))[-1])["is_done"]:
            time.sleep(0.05)
        return Piece(server, job["made"])

    return piece_of


def test_a_correction_made_after_composing_outlives_accepting(imported, from_text):
    piece = imported(from_text(kern(*AIR)))
    take = piece.compose(after=4, bars=2)
    piece.edit("move", note=piece.note(1), steps=2)
    corrected = written(piece.score())
    piece.edit("accept", take=take)
    result = written(piece.score())
    assert (result[:4], len(result), result[0][0][4]) == (corrected, 6, "E4")


def test_later_bars_follow_a_take_with_their_marks_and_corrections(imported, minuet, reread):
    head, last = reread(minuet).source.decode().rsplit("</measure>", 1)
    mark = "<direction><direction-type><eyeglasses/></direction-type></direction></measure>"
    piece = imported(read_musicxml((head + mark + last).encode()))
    piece.edit("numeral", measure=12, onset="0", text="bII")
    piece.edit("accept", take=piece.compose(after=5, bars=2, prompt="faster, to E flat major"))
    score = piece.score()
    assert written(score)[:5] + written(score)[7:] == written(minuet)
    assert [m.number for m in score.measures[4:12]] == ["4", "5", "6", "7", "8", "9", "10", "10a"]
    assert score.measures[7].signatures == minuet.measures[5].signatures
    assert closing_tempo(score.measures) == closing_tempo(minuet.measures)
    assert b"eyeglasses" in score.source
    later = [h for h in piece.get("/analysis")["harmony"] if h["measure"] > 7]
    assert [h["measure"] for h in later if h["numeral"] == "bII"] == [14]


def test_later_bars_are_replaced_if_that_is_chosen(imported, from_text):
    piece = imported(from_text(kern(*AIR, *AIR)))
    piece.edit("accept", take=piece.compose(after=4, bars=2), replace_later=True)
    assert len(piece.score().measures) == 6
    piece.post("/history/undo")
    assert len(piece.score().measures) == 8


def test_a_take_stays_with_its_bar_when_another_is_put_in_before(imported, from_text):
    piece = imported(from_text(kern(*AIR, *AIR)))
    ending = piece.compose(task="rewrite", span=[7, 8])
    piece.edit("accept", take=ending)
    wanted = written(piece.score())
    piece.post("/history/undo")
    piece.edit("accept", take=piece.compose(after=4, bars=1))
    piece.edit("accept", take=ending)
    result = written(piece.score())
    assert result[:4] + result[5:] == wanted and len(wanted) == 8


def test_a_take_completes_a_short_bar_that_was_corrected_since(imported, from_text):
    piece = imported(from_text(kern(*AIR[:3], "2c")))
    take = piece.compose(after=4, bars=1)
    piece.edit("move", note=piece.note(4), steps=2)
    piece.edit("accept", take=take)
    assert written(piece.score())[3][0][4] == "E4"
    assert [m.length for m in piece.score().measures] == [4] * 5
    assert not any(measure["problem"] for measure in piece.get()["measures"])


def test_a_tie_that_a_take_comes_between_is_left_with_no_loose_end(imported, from_text):
    piece = imported(from_text(kern(*AIR[:3], "2c [2g", "2g] 2e", "1c")))
    take = piece.compose(after=4, bars=1)
    piece.edit("move", note=piece.note(4, -1), steps=1)
    piece.edit("accept", take=take)
    notes = [note for measure in piece.score().measures for note in measure.notes]
    assert [n.pitch for n in notes if n.tie_start] == [n.pitch for n in notes if n.tie_stop]
    assert not piece.score().measures[5].notes[0].tie_stop


def test_a_part_that_a_take_adds_rests_in_the_other_bars(imported, from_text):
    solo = from_text(kern(*AIR, *AIR))
    trio = replace(
        solo,
        source=None,
        parts=tuple(replace(solo.parts[0], name="Flute", program=73) for _ in range(3)),
        measures=tuple(
            replace(
                m,
                signatures=m.signatures * 3,
                notes=tuple(replace(n, part=part) for part in range(3) for n in m.notes),
            )
            for m in solo.measures
        ),
    )
    piece = imported(trio)
    takes = [piece.compose(after=after, bars=1) for after in (4, 8)]
    for take in takes:
        piece.edit("accept", take=take)
    score = piece.score()
    old = replace(score, measures=score.measures[:4] + score.measures[5:9])
    assert [[n for n in bar if n[4] != "None"] for bar in written(old)] == written(trio)
    assert all({n.part for n in m.notes} == set(range(len(score.parts))) for m in score.measures)
    assert not score.measures[4].is_silent and not score.measures[9].is_silent


def test_a_rewritten_hand_leaves_the_other_as_it_was_corrected_since(imported, minuet):
    piece = imported(minuet)
    take = piece.compose(task="rewrite", span=[3, 4], hand="left", chords="Em | Am D")
    piece.edit("move", note=piece.note(3), steps=1)
    before = written(piece.score())
    piece.edit("accept", take=take)
    after = written(piece.score())
    assert after[:2] + after[4:] == before[:2] + before[4:]
    assert [[n for n in bar if n[1] == 1] for bar in after] == [
        [n for n in bar if n[1] == 1] for bar in before
    ]
    assert [text for _, _, text in symbols(piece.score())] == ["Em", "Am", "D"]


def test_slower_bars_that_are_rewritten_are_no_slower_again(imported, from_text):
    piece = imported(from_text(kern(*AIR, head="*clefG2 *M4/4 *MM120")))
    piece.edit("accept", take=piece.compose(after=4, bars=2, prompt="slower, to E major"))
    signatures = [measure.signatures for measure in piece.score().measures]
    piece.edit("accept", take=piece.compose(task="rewrite", span=[5, 6], prompt="slower"))
    assert closing_tempo(piece.score().measures) == 96
    assert [measure.signatures for measure in piece.score().measures] == signatures
    assert signatures[-1] == (4,)


def test_a_chord_of_a_form_is_changed_and_its_other_bars_stay(imported, from_text):
    piece = imported(from_text(kern(*AIR)))
    take = piece.compose(after=4, form="AB")
    chords = [chord["text"] for chord in piece.get(f"/takes/{take}")["chords"]]
    piece.post(f"/takes/{take}/again", chords=[chords[0], "Bdim7", *chords[2:]])
    piece.edit("accept", take=take)
    before = written(piece.score())
    piece.post("/history/undo")
    piece.edit("accept", take=piece.get("/takes")[0]["id"])
    after = written(piece.score())
    assert after[:5] + after[6:] == before[:5] + before[6:]
    assert symbols(piece.score(), 6, 6) == [(6, 0, "Bdim7")]


def test_a_phrase_end_that_was_moved_is_where_to_go_on(imported, minuet):
    piece = imported(minuet)
    piece.edit("boundary", remove=piece.get("/analysis")["last_boundary"], add=19)
    assert piece.get("/analysis")["last_boundary"] == 19
    assert piece.get(f"/takes/{piece.compose(after=19, bars=1)}")["new"] == [20, 20]


def test_a_take_after_a_first_ending_is_shown_with_its_lead_in(imported, from_text):
    piece = imported(from_text(kern(*AIR, "1c", head="*clefF4 *M4/4")))
    piece.edit("ending", first=3, last=4, passes=[1])
    piece.edit("barline", measure=4, name="repeat")
    view = piece.get(f"/takes/{piece.compose(after=4, bars=1)}")
    assert view["heard"] == [3, 5]
    assert "E062" in view["svg"]  # the bass clef


def test_a_slur_is_drawn_in_both_the_stretches_that_it_joins(imported, from_text):
    piece = imported(from_text(kern("(2c 2d", *["1e"] * 10, "2d 2c)")))
    drawn = [piece.get(f"/stretches/{first}?width=500") for first in (1, 10)]
    assert drawn[0]["notes"][-1]["measure"] < 10
    assert all('class="slur' in stretch["svg"] for stretch in drawn)


def test_the_sound_takes_repeats_and_obeys_tempo_range_and_mutes(imported, from_text):
    piece = imported(from_text(kern(*AIR, head="*clefG2 *M4/4 *MM120")))
    piece.edit("barline", measure=2, name="repeat")
    opening = piece.hear(first=2)
    later = piece.hear(first=2, step=opening["next"])
    bars = [bar for _, bar, onset in opening["marks"] + later["marks"] if not onset]
    assert (bars, later["next"]) == ([2, 1, 2, 3, 4], None)
    assert opening["sound"] and opening["seconds"] == pytest.approx(4)
    muted = piece.hear(first=2, last=2, pace=0.5, muted=["1"])
    assert (muted["sound"], muted["next"], muted["seconds"]) == (None, None, pytest.approx(4))


def test_a_library_of_version_2_opens_with_its_takes_and_history(start_server, tmp_path):
    shutil.copy(FILES / "version-2.sqlite3", tmp_path / "studio.sqlite3")
    history = json.loads((FILES / "version-2-history.json").read_bytes())
    piece = Piece(server := start_server(tmp_path), 1)

    def shown():
        named = (f"{note['measure']} {note['staff']} {note['name']}" for note in piece.notes())
        return [name.replace("♯", "#").replace("♭", "b") for name in named]

    assert shown() == history[-2]
    assert piece.get()["accepted"] == [2, 4]
    assert "bII" in [chord["numeral"] for chord in piece.get("/analysis")["harmony"]]
    assert json.loads(fetch(f"{server.address}api/lyrics"))[0]["source"] == "lyrics.txt"
    piece.post("/history/redo")
    for state in history[::-1]:
        assert shown() == state
        piece.post("/history/undo")
    assert all(piece.get(f"/takes/{take}")["notes"] for take in range(1, 7))
    # That take was composed, and once accepted, with the first note corrected.
    piece.edit("accept", take=2)
    assert shown() == [history[0][0], *history[3][1:]]
