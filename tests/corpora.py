"""Tiny corpora, laid out as the real ones are, for the trainers and for `xunpu eval`."""

import csv
import io
import tarfile
from dataclasses import replace

import numpy as np

import xunpu
from continuation.live.sounds import Sound, as_midi
from continuation.live.triads import TONES
from fixtures.band import CHART, band_parts
from xunpu.performance import perform
from xunpu.score import tones_of

HELD_OUT_SONG, TRAINING_SONG = "ours", "band"  # by the checksums of their names


def write_table(path, rows, columns=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns or list(rows[0]), delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)


def write_score(score, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    xunpu.write(score, path)


def repeated(score, times):
    """Its full bars, again and again, without repeat signs."""
    full = [m for m in score.measures if m.length == m.metre.quarters]
    measures = (
        replace(m, id=f"m{n}", number=str(n + 1), repeat_start=False, repeat_times=0, ending=())
        for n, m in enumerate(full * times)
    )
    return replace(score, measures=tuple(measures), source=None)


def match_file(score):
    """As Xunpu plays it, at two quarters a second."""
    metre, tones = score.measures[0].metre, tones_of(score.measures)
    played = {note.written: note for note in reversed(perform(score).notes)}
    lines = ["info(midiClockUnits,480).", "info(midiClockRate,500000)."]
    lines.append(f"scoreprop(timeSignature,{metre},1:1,0,0.0).")
    for tone in (tone for tone in tones if tone.duration):
        pitch, start, end = tone.note.pitch, float(tone.onset), float(tone.end)
        sign, velocity = ("n", "#", "b")[pitch.alter], played[tone.note.id].velocity
        lines.append(
            f"snote(n,[{pitch.letter},{sign}],{pitch.octave},1:1,0,1/4,{start},{end},"
            f"[staff{tone.staff}])-note(n,{tone.midi},{480 * start:.0f},{480 * end - 20:.0f},"
            f"{velocity},0,0)."
        )
    return "\n".join(lines).encode()


def write_piano_corpus(data, files):
    """`files` are by (archive, name, split)."""
    rows = [
        {"archive": f"{archive}.tar.xz", "path": f"{archive}/{name}", "split": split}
        | {"format": name.rpartition(".")[2], "kind": "performance" if "match" in name else "score"}
        for archive, name, split in files
    ]
    write_table(data / "piano/index.tsv", rows, ["archive", "path", "split", "format", "kind"])
    for archive in {row["archive"] for row in rows}:
        with tarfile.open(data / "piano" / archive, "w:xz") as packed:
            for row, content in zip(rows, files.values(), strict=True):
                if row["archive"] == archive:
                    member = tarfile.TarInfo(row["path"])
                    member.size = len(content)
                    packed.addfile(member, io.BytesIO(content))


def write_analysed_corpus(data, score, pieces, labels):
    """`pieces` are (corpus, work, split), and each is the same score with the same labels."""
    rows = []
    for corpus, work, split in pieces:
        write_table(data / f"structure/labels/{corpus}/{work}.tsv", labels)
        write_score(score, data / f"structure/scores/{corpus}/{work}.mxl")
        cadences = sum(bool(label["cadence"]) for label in labels)
        rows.append(
            {"corpus": corpus, "piece": work, "work": work, "split": split}
            | {"phrase_style": "braces", "n_cadences": cadences}
        )
    write_table(data / "structure/pieces.tsv", rows)
    write_table(data / "structure/form/when_in_rome.tsv", [], ["corpus", "piece"])
    write_piano_corpus(data, {})


def cadence_label(measure, cadence):
    """In G major."""
    root = "D" if cadence == "HC" else "G"
    return {
        "measure": measure, "onset": 0, "chord": "V" if cadence == "HC" else "I",
        "local_key": "G", "root": root, "bass": root, "chord_type": "M", "changes": "",
        "relativeroot": "", "cadence": cadence, "phraseend": "}",
    }  # fmt: skip


def beat_rows(seconds, tempo):
    times = np.arange(0, seconds, 60 / tempo)
    return [{"time": time, "position": 1 + index % 4} for index, time in enumerate(times)]


def write_multitrack(data, name, seconds=56, tempo=108):
    """The fixture band, with its beats and its chords."""
    folder, bar = data / "audio/multitrack" / name, 4 * 60 / tempo
    write_table(folder / "beats.tsv", beat_rows(seconds, tempo))
    chords = [
        {"start": bar * index, "chord": ("C:maj", "A:min", "F:maj", "G:maj")[index % 4]}
        for index in range(int(seconds / bar))
    ]
    write_table(folder / "chords.tsv", chords)
    (folder / "tracks.mid").write_bytes(as_midi(band_parts(seconds, tempo)))


def tune_with_chord_track(bars=32):
    """MIDI at two quarters a second: each bar's triad broken, and under it as a block."""
    triads = [TONES[CHART[bar % len(CHART)]].tolist() for bar in range(bars)]
    tune = [
        Sound(2 * bar + beat / 2, 2 * bar + beat / 2 + 0.45, 60 + tones[beat % 3], 90)
        for bar, tones in enumerate(triads)
        for beat in range(4)
    ]
    blocks = [
        Sound(2 * bar, 2 * bar + 2, 48 + tone, 70) for bar, own in enumerate(triads) for tone in own
    ]
    return as_midi({73: tune, 0: blocks})
