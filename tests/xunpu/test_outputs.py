import re
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import replace

import numpy as np
import pypdfium2
import pytest
import soundfile

import xunpu
from tests.facts import kern
from xunpu import editing, practice, progress
from xunpu.engraving import engrave


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".ogg", ".mp3"])
def test_audio_is_stereo_loud_unclipped_and_in_tune(suffix, from_text, tmp_path):
    samples, rate = soundfile.read(xunpu.write(from_text(kern("1a")), tmp_path / f"a{suffix}")[0])
    assert samples.shape[1] == 2
    assert 0.7 < np.abs(samples).max() < 1
    assert np.abs(np.fft.rfft(samples[:rate, 0])).argmax() == pytest.approx(440, abs=3)


def test_a_flat_within_a_chord_symbol_is_printed_as_a_sign(from_text, tmp_path):
    score = from_text('X:1\nL:1/4\nK:C\n"Dm7b5"d4|]', ".abc")
    page = xunpu.write(score, tmp_path / "a.svg")[0].read_text(encoding="utf-8")
    assert "m7" in page
    assert "m7b5" not in page


def test_a_pdf_is_a4_with_its_title_as_text(minuet, tmp_path):
    page = pypdfium2.PdfDocument(xunpu.write(minuet, tmp_path / "a.pdf")[0])[0]
    assert page.get_size() == pytest.approx((595, 842), abs=1)
    assert "Minuet" in page.get_textpage().get_text_range()


def test_a_long_title_stays_on_the_page(from_text, tmp_path):
    title = "Variations on a Theme from the Second Act of an Opera, for the Pianoforte"
    score = replace(from_text(kern("1c")), title=f"{title} with a Violin, Op. 12 No. 3")
    text = pypdfium2.PdfDocument(xunpu.write(score, tmp_path / "a.pdf")[0])[0].get_textpage()
    assert score.title in text.get_text_bounded(left=20, right=575)


def test_a_rehearsal_mark_is_not_squeezed(from_text):
    score = from_text(kern("1c"))
    marked = editing.set_direction(score, score.measures[0].notes[0].id, "rehearsal", "CODA")
    size, length = re.search(r'"(\d+)px" textLength="(\d+)"[^>]*>CODA', engrave(marked)[0]).groups()
    assert int(length) / int(size) == pytest.approx(2.94, abs=0.1)  # in bold Times


def test_if_one_output_fails_none_is_written(minuet, tmp_path):
    with pytest.raises(xunpu.OutputError):
        xunpu.write(minuet, tmp_path / "a.mid", tmp_path / "missing/b.musicxml")
    assert not list(tmp_path.iterdir())


def test_a_long_job_tells_how_far_it_has_come(minuet, tmp_path):
    told = {}

    @contextmanager
    def noting(doing, total):
        yield lambda done: told.setdefault(doing, []).append(done / total)

    context = copy_context()
    context.run(progress.display.set, noting)
    slow = practice.at_tempo(minuet, 60)
    context.run(xunpu.write, slow, tmp_path / "a.wav", tmp_path / "a.png")
    assert list(told) == ["Engraving", "Drawing the pages", "Playing", "Writing the sound"]
    assert all(shares == sorted(shares) and shares[-1] < 1 for shares in told.values())
    assert told["Playing"][-1] >= 0.5


def test_sound_is_the_same_on_one_core_as_on_several(minuet, tmp_path, monkeypatch):
    for cores in "1", "3":
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        xunpu.write(minuet, tmp_path / f"{cores}.wav")
    assert soundfile.info(tmp_path / "1.wav").duration > 35  # and so is made in stretches
    assert (tmp_path / "1.wav").read_bytes() == (tmp_path / "3.wav").read_bytes()


def test_a_chord_whose_every_note_is_staccato_gets_one_dot(from_text):
    (page,) = engrave(from_text("**kern\n*M2/4\n4c' 4e' 4g'\n4c'^ 4e\n=\n*-\n"))
    assert page.count('class="artic"') == 3


def test_an_upper_voices_slur_stays_above_where_the_lower_voice_is_silent(from_text):
    abc = "X:1\nM:4/4\nL:1/4\n%%score (1 2)\nK:C\nV:1\n(E F) G A|]\nV:2\nx x x C|]"
    score = from_text(abc, ".abc")
    (bar,) = score.measures
    sounding = replace(bar, notes=tuple(note for note in bar.notes if note.pitch))
    (page,) = engrave(replace(score, measures=(sounding,), source=None))
    path = re.search(r'class="slur[^>]*>\s*<path d="M[\d.]+,([\d.]+) C[\d.]+,([\d.]+)', page)
    start, bend = map(float, path.groups())
    assert bend < start
