"""Audio from MIDI, through a SoundFont, made half a minute at a time."""

import io
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import symusic
from midirenderer import render_wave_from

from xunpu.audio.encoding import PLAYING_RATE, encode, spooled
from xunpu.errors import InputError
from xunpu.files import read_input
from xunpu.inference import Array
from xunpu.parallel import cores, in_parallel
from xunpu.progress import counted

__all__ = ["PLAYING_RATE", "default_soundfont", "play", "play_at", "played_blocks", "synthesise"]

# In seconds:
_STRETCH = 30  # the renderer holds all of its sound in memory, several times over
_RING = 1.2  # after the last note
_TAIL = 3.0  # after a stretch's last note, in which a cymbal dies away unnoticed
_LONGEST_PEDAL = 20.0  # after which a pedalled note has died away

_CHANNELS = 15  # tracks that one rendering can keep apart
_UNUSED_CONTROL, _SUSTAIN = 3, 64
_RENDERING = """
import sys, midirenderer
with open(sys.argv[1], "rb") as font:
    sys.stdout.buffer.write(midirenderer.render_wave_from(font.read(), sys.stdin.buffer.read()))
"""


def default_soundfont() -> Path:
    if chosen := os.environ.get("XUNPU_SOUNDFONT"):
        return Path(chosen)
    package = find_spec("pretty_midi")  # found, not imported: only its font is needed
    assert package and package.origin
    return Path(package.origin).with_name("TimGM6mb.sf2")


def synthesise(midi: bytes, audio_format: str, soundfont: Path | None, path: Path) -> None:
    """Write stereo audio in one of soundfile's formats."""
    with spooled(played_blocks(midi, soundfont), path.parent) as blocks:
        encode(blocks, audio_format, path)


def play(midi: bytes, soundfont: Path | None = None) -> bytes:
    """A stereo WAV file at `PLAYING_RATE`, as loud as the SoundFont makes it."""
    output = io.BytesIO()
    with soundfile.SoundFile(output, "w", PLAYING_RATE, 2, format="WAV") as file:
        for block in played_blocks(midi, soundfont):
            file.write(block)
    return output.getvalue()


def play_at(rate: int, midi: bytes, soundfont: Path | None = None) -> Array:
    """(frames, 2) of something short, at a sound card's rate."""
    from xunpu.audio.recording import read_blocks

    return np.concatenate(list(read_blocks(play(midi, soundfont), rate, rate, 2)))


def played_blocks(midi: bytes, soundfont: Path | None = None) -> Iterator[Array]:
    """(frames, 2) at `PLAYING_RATE`. What rings on from one stretch is added to the next."""
    soundfont = soundfont or default_soundfont()
    font = read_input(soundfont)
    if font[8:12] != b"sfbk":
        raise InputError(f"{soundfont} is not a SoundFont")
    file = symusic.Score.from_midi(midi, "second")
    tracks, end = list(file.tracks), file.end() + _RING
    groups = [tracks[first : first + _CHANNELS] for first in range(0, len(tracks), _CHANNELS)]
    starts = range(0, int(end) + 1, _STRETCH)
    is_parallel = len(starts) > 1 and cores() > 1
    render = partial(_rendered_apart, soundfont) if is_parallel else partial(render_wave_from, font)

    def rendered(stretch: bytes | None) -> Array:
        if stretch is None:
            return np.zeros((0, 2), np.int16)
        try:
            wave = render(stretch)
        except (ValueError, RuntimeError) as error:
            raise InputError(f"cannot play with {soundfont}: {error}") from error
        return soundfile.read(io.BytesIO(wave), dtype="int16")[0]

    pieces = in_parallel(rendered, (_stretch(g, start, end) for start in starts for g in groups))
    sound = np.zeros((0, 2), np.float32)
    for start in counted(starts, "Playing", len(starts)):
        for samples in islice(pieces, len(groups)):
            sound = _at_least(sound, len(samples))
            # Each group gets its share, so that their sum cannot clip.
            sound[: len(samples)] += samples * np.float32(1 / (2**15 * len(groups)))
        length = round(min(_STRETCH, end - start) * PLAYING_RATE)
        sound = _at_least(sound, length)
        yield sound[:length].clip(-1, 1)
        sound = sound[length:]


def _rendered_apart(soundfont: Path, midi: bytes) -> bytes:
    """In a process of its own, since the renderer lets no other thread run."""
    command = [sys.executable, "-P", "-c", _RENDERING, str(soundfont.absolute())]
    done = subprocess.run(command, input=midi, capture_output=True)
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RuntimeError(complaint.partition(": ")[2] or "the renderer was stopped")
    return done.stdout


def _at_least(sound: Array, frames: int) -> Array:
    return np.pad(sound, ((0, frames - len(sound)), (0, 0))) if frames > len(sound) else sound


def _stretch(tracks: Sequence[Any], start: float, end: float) -> bytes | None:
    """MIDI of the notes that begin in the stretch at `start`, in a piece that lasts until `end`."""
    file, stop = symusic.Score(960, "second"), start
    for track in tracks:
        if not (notes := [note for note in track.notes if 0 <= note.time - start < _STRETCH]):
            continue
        own = symusic.Track("", track.program, track.is_drum, ttype="second")
        for note in notes:
            own.notes.append(note.copy())
        silent = min(_damped(track.controls, max(note.end for note in notes)) + _TAIL, end)
        for kind in ("controls", "pitch_bends"):
            for event in _in_force(getattr(track, kind), start, silent):
                getattr(own, kind).append(event)
        file.tracks.append(own.shift_time(-start))
        stop = max(stop, silent)
    if not file.tracks:
        return None
    # The renderer stops dead at the last event, so a silent one follows it.
    file.tracks[0].controls.append(
        symusic.ControlChange(stop - start, _UNUSED_CONTROL, 0, "second")
    )
    return bytes(file.dumps_midi())


def _damped(controls: Sequence[Any], release: float) -> float:
    """When a key that rises at `release` stops sounding."""
    pedal = [
        (control.time, control.value >= 64) for control in controls if control.number == _SUSTAIN
    ]
    if not next((is_down for time, is_down in reversed(pedal) if time <= release), False):
        return release
    lifts = (time for time, is_down in pedal if time > release and not is_down)
    return min(next(lifts, np.inf), release + _LONGEST_PEDAL)


def _in_force(events: Sequence[Any], start: float, stop: float) -> Iterator[Any]:
    """Copies of those between these times, after the last earlier one of each controller."""
    earlier = {getattr(event, "number", None): event for event in events if event.time < start}
    for event in (*earlier.values(), *(event for event in events if start <= event.time <= stop)):
        copy = event.copy()
        copy.time = max(event.time, start)
        yield copy
