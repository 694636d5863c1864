import json

import numpy as np
import pytest
import torch

from continuation.live.corpus.arranging import accompanied, improvised, rebarred
from continuation.live.corpus.songs import END, KEY, START, Song
from continuation.live.listening import features, outputs
from continuation.live.listening.hearing import WEIGHTS
from continuation.live.training.excerpts import SHARES, draw
from continuation.live.training.network import ListeningNetwork
from continuation.live.triads import TONES
from fixtures.band import CHART, band
from xunpu.inference import load_network
from xunpu.training.loop import PROGRESS_FILE
from xunpu.training.onnx_file import load_parameters


def test_training_can_go_on_from_the_shipped_listener_which_never_hears_ahead():
    bands, semitones = features.Spectrograms()(band(4).astype(np.float32))
    whole = features.inputs_of(bands, semitones)
    half = features.inputs_of(bands[: len(bands) // 2], semitones[: len(semitones) // 2])
    model = ListeningNetwork()
    load_parameters(model, WEIGHTS / "listener")
    with torch.no_grad():
        trained = model.train()(*(torch.tensor(rows[None]).float() for rows in whole.values()))
    shipped = load_network(WEIGHTS / "listener/network.onnx")(
        **{n: r[None] for n, r in half.items()}
    )
    for name, logits in zip(("beat", *outputs.STEP_OUTPUTS), trained, strict=True):
        assert shipped[name] == pytest.approx(logits.numpy()[:, : logits.shape[1] // 2], abs=0.01)
    assert json.loads((WEIGHTS / "listener" / PROGRESS_FILE).read_text())["step"] > 0


@pytest.fixture(scope="module")
def song():
    """The root of each bar's chord on every beat."""
    beats, triads = np.arange(160), np.resize(CHART, 40)
    notes = [(n / 2, n / 2 + 0.4, 60 + triads[n // 4] % 12, 80, 0) for n in beats]
    return Song(np.array(notes), beats / 2, beats % 4, np.full(160, 4), beats[::4] / 2, triads)


@pytest.mark.parametrize("line_up", ["band", "stem", "tune", "pop piano", "performance"])
def test_an_excerpts_labels_move_with_its_tempo_and_its_key(song, line_up):
    library = dict.fromkeys([*SHARES, "game"], (song,))
    for seed in range(5):
        excerpt = draw(library, 16, np.random.default_rng(seed), line_up)
        starts = excerpt.notes[:, START]
        assert np.abs(starts[:, None] - excerpt.beats).min(1).max() < 0.001
        assert (excerpt.notes[:, KEY] % 12 == TONES[excerpt.chords_at(starts + 0.01), 0]).all()


def test_a_made_up_accompaniment_mostly_keeps_to_its_chords(song):
    fits = []
    for random in map(np.random.default_rng, range(12)):
        made = accompanied(rebarred(song, random).excerpt(0, 10), random)
        tones = TONES[made.chords_at(made.notes[:, START] + 0.05)]
        fits.append((tones == made.notes[:, [KEY]] % 12).any(1).mean())
    assert np.median(fits) > 0.8


def test_a_made_up_solo_is_one_line_that_breathes_and_avoids_the_semitones_by_the_root(song):
    for random in map(np.random.default_rng, range(6)):
        made = improvised(song, random)
        starts, ends, keys = made.notes[:, [START, END, KEY]].T
        assert np.diff(starts).min() > 0.05
        assert (starts[1:] - ends[:-1]).max() > 0.5
        above_the_root = (keys - TONES[made.chords_at(starts + 0.05), 0]) % 12
        assert np.isin(above_the_root, (1, 11)).mean() < 0.05
