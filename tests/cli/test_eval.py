"""Each `xunpu eval` on a corpus so small and plain that its figures are known."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import structure
import xunpu
from fixtures import band, pages
from tests import corpora
from xunpu import practice
from xunpu.audio.recording import RATE
from xunpu.score import tones_of

DATA = Path("data")


@pytest.fixture
def evaluated(command):
    def tables(model, *options):
        status, out, said = command("eval", model, "--data", DATA, "--json", *options)
        assert status == 0, said
        return json.loads(out)

    return tables


def record(samples, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE, format="WAV")  # its name says Ogg, which is slow to write


@pytest.mark.parametrize(
    "model",
    ["omr", "structure", "performance", "continuation", "playalong", "follow", "segment", "lyrics"],
)
def test_a_folder_without_the_corpus_gets_one_line(command, model):
    DATA.mkdir()
    status, out, said = command("eval", model, "--data", DATA)
    assert (status, out) == (1, "")
    assert said.splitlines()[-1].startswith("xunpu: ") and "data" in said.splitlines()[-1]


def test_structure(evaluated, minuet):
    labels = [corpora.cadence_label(5, "HC"), corpora.cadence_label(9, "PAC")]
    corpora.write_analysed_corpus(DATA, minuet, [("mozart_piano_sonatas", "a", "test")], labels)
    figures = evaluated("structure")["Corpus"]["mozart_piano_sonatas"]
    ours = {end.after for end in structure.analyze(minuet).boundaries} - {len(minuet.measures)}
    assert figures["boundary"] == pytest.approx(2 * len(ours & {5, 9}) / (len(ours) + 2))
    assert figures["boundary via MIDI"] > 0.3 and figures["key"] > 0.8


def test_the_study_of_the_priors(evaluated, minuet, monkeypatch):
    monkeypatch.setattr("structure.training.study.SEEDS", (1,))
    splits = ["test", "train", "val", "train"]
    pieces = [("mozart_piano_sonatas", f"K{n}", split) for n, split in enumerate(splits)]
    corpora.write_analysed_corpus(DATA, minuet, pieces, [corpora.cadence_label(9, "HC")])
    tables = evaluated("structure", "--study", "--steps", 2)
    assert list(tables["Fold"]) == ["0", "1", "2", "3", "all"]
    runs = Path("runs/study/runs.csv").read_text()
    assert "full MGSA" in runs and "novelty" in runs
    monkeypatch.setattr("structure.training.study.fit", None)  # finished runs are not made again
    assert evaluated("structure", "--study", "--steps", 2) == tables


def test_performance(evaluated, minuet):
    played = corpora.match_file(corpora.repeated(minuet, 2))
    corpora.write_piano_corpus(DATA, {("asap", "a.match", "test"): played})
    tables = evaluated("performance")
    assert tables["Of each note"]["velocity"]["correlation"] > 0.5
    assert tables["Found in 1 performances"]["beats"]["F"] > 0.5


def test_continuation(evaluated):
    tune = corpora.repeated(pages.score("melody"), 8)
    pieces = [("mozart_piano_sonatas", name, "test") for name in "ab"]
    corpora.write_analysed_corpus(DATA, tune, pieces, [corpora.cadence_label(4, "HC")])
    tables = evaluated("continuation", "--pieces", 2)
    fidelity = tables["Fidelity"]
    assert fidelity["the composer"]["copied bars"] == fidelity["Xunpu"]["full bars"] == 1
    assert fidelity["the last bar repeated"]["looped bars"] == 7 / 8
    assert 0 < tables["Nats a note"]["the composer's bars"]["together"] < 2
    assert (
        tables["Written again"]["two bars"]["note F1"] > 0.3
    )  # the tune has been heard four times
    assert Path("runs/listening/key.json").exists()


def test_playalong(evaluated):
    record(band.band(12), DATA / "audio/band/ours/mix.ogg")
    corpora.write_table(DATA / "audio/band/ours/beats.tsv", corpora.beat_rows(12, 108))
    corpora.write_multitrack(DATA, corpora.HELD_OUT_SONG)
    tables = evaluated("playalong")
    assert all(row["beat F"] > 0.9 for row in tables["Listening"].values())
    playing = tables["Playing"]
    assert playing["predicted labels"]["beat F"] > 0.9 > playing["without the clock"]["beat F"]


def test_follow(evaluated, minuet):
    score, folder = corpora.repeated(minuet, 2), DATA / "audio/piano/minuet-p09"
    corpora.write_score(score, DATA / "audio/piano/scores/minuet.musicxml")
    folder.mkdir()
    xunpu.write(practice.at_tempo(score, 180), folder / "performance.mid", plain=True)
    rows = [
        {"time": float(tone.onset) / 3, "score_beat": float(tone.onset), "pitch": tone.midi}
        for tone in tones_of(score.measures)
    ]
    corpora.write_table(folder / "alignment.tsv", rows)
    tables = evaluated("follow")
    assert tables["Place"]["MIDI, held out"]["within 100 ms"] > 0.95
    assert tables["Mistakes"]["MIDI, held out"]["wrong named"] > 0.5
    assert tables["Is it this score?"]["right: clean synthesis"] == {"accepted": 4, "pairs": 4}


def test_segment(evaluated):
    for form in "AABA", "ABA":
        record(band.singer(form), DATA / f"audio/solo/{form}/mix.ogg")
        starts = [{"start": band.VERSE_SECONDS * verse} for verse in range(len(form))]
        corpora.write_table(DATA / f"audio/solo/{form}/sections.tsv", starts)
    methods = evaluated("segment")["Method"]
    assert methods["as shipped"]["solo, 0.5 s"] == 1
    assert methods["baseline: every 15 seconds"]["solo, 0.5 s"] < 0.5


def test_lyrics(evaluated):
    random, rows = np.random.default_rng(0), []
    for ballad in range(6):
        words = ["".join(random.choice(list("aeioubdklmnrst"), 6)) for _ in range(20)]
        for version in range(3):
            text = " / ".join(" ".join(random.choice(words, 5)) for _ in range(6))
            rows.append({"id": f"{ballad}.{version}", "group": ballad, "text": text})
    corpora.write_table(DATA / "audio/lyrics/ballads.tsv", rows)
    figures = evaluated("lyrics")["nDCG@10"]
    assert figures["words alone"]["ballads"] == figures["first stage"]["ballads"] == 1
    assert figures["profiles, gated (as shipped)"]["ballads"] > 0.9
