"""A blind listening test as a static page, and the scoring of the answers that come back."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from pathlib import Path
from statistics import fmean

import numpy as np

from xunpu.errors import InputError
from xunpu.files import read_input, write_outputs
from xunpu.reporting.figures import Table
from xunpu.score import Score
from xunpu.score.excerpts import played_from
from xunpu.writing import render

VERSION = 1
_BARS_BEFORE = 4
_QUESTIONS = {
    "follows": "How well does the second part follow the first?",
    "style": "How similar is the style of the continuation to the reference?",
    "instructions": "Did the continuation match these instructions?",
}
_PREFERENCE = "Which continuation feels more musical and coherent?"
_OURS = "Xunpu"


@dataclass(frozen=True)
class Trial:
    source: str
    instruction: str
    score: Score


def _choices(name: str, question: str, values: Iterable[object]) -> str:
    buttons = (
        f'<label><input type="radio" name="{name}" value="{v}" required> {v}</label>'
        for v in values
    )
    return f"<fieldset><legend>{escape(question)}</legend>{''.join(buttons)}</fieldset>"


def write_listening_test(trials: Sequence[Trial], join: int, folder: Path) -> Path:
    """Hand out `folder`/public; `folder`/key.json says what each clip is. Returns the page.

    Each of Xunpu's plain trials is followed, in `trials`, by the rivals that it is set against.
    """
    random, public = np.random.default_rng(0), folder / "public"
    public.mkdir(parents=True, exist_ok=True)
    numbers = random.permutation(len(trials)).tolist()
    contents: dict[Path, bytes] = {}
    sections = {}
    pairs: list[list[int]] = []
    for number, trial in zip(numbers, trials, strict=True):
        contents |= render(
            played_from(trial.score, join - _BARS_BEFORE), [public / f"{number}.ogg"]
        )
        asked = {
            k: f"{q} ({trial.instruction})" if k == "instructions" else q
            for k, q in _QUESTIONS.items()
        }
        fields = [
            _choices(f"{k}:{number}", q, range(1, 6))
            for k, q in asked.items()
            if trial.instruction or k != "instructions"
        ]
        sections[number] = (
            f'<h2>Clip {number + 1}</h2><audio controls src="{number}.ogg"></audio>'
            + "".join(fields)
        )
        if trial.source == _OURS:
            ours = number
        else:
            pairs.append(random.permutation([ours, number]).tolist())
    comparisons = [
        "<h2>Two clips</h2>"
        + "".join(
            f'<p>{side} <audio controls src="{n}.ogg"></audio></p>'
            for side, n in zip("AB", pairs[index], strict=True)
        )
        + _choices(f"prefers:{index}", _PREFERENCE, "AB")
        for index in random.permutation(len(pairs))
    ]
    body = "\n".join([*(sections[number] for number in sorted(sections)), *comparisons])
    page = (
        (files("continuation.evaluation") / "listening.html")
        .read_text(encoding="utf-8")
        .replace("<!-- trials -->", body)
    )
    clips = {n: f"{t.source} {t.instruction}".strip() for n, t in zip(numbers, trials, strict=True)}
    key = {"version": VERSION, "clips": [clips[number] for number in sorted(clips)], "pairs": pairs}
    write_outputs(
        contents
        | {public / "index.html": page.encode(), folder / "key.json": json.dumps(key).encode()}
    )
    return public / "index.html"


def score_answers(key_file: Path, answer_files: Sequence[Path]) -> list[Table]:
    ratings: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    wins: dict[str, list[bool]] = defaultdict(list)
    path = key_file
    try:
        key = json.loads(read_input(key_file))
        for path in answer_files:
            sheet = json.loads(read_input(path))
            if (key["version"], sheet["version"]) != (VERSION, VERSION):
                raise ValueError
            for name, answer in sheet["answers"].items():
                question, number = name.split(":")
                if question == "prefers":
                    sources = [key["clips"][clip] for clip in key["pairs"][int(number)]]
                    wins[sources[1 - sources.index(_OURS)]].append(
                        sources["AB".index(answer)] == _OURS
                    )
                else:
                    ratings[key["clips"][int(number)]][question].append(1 + "12345".index(answer))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} does not belong to this listening test") from error
    return [
        Table(
            "Mean rating, 1 to 5",
            {
                source: {q: fmean(v) for q, v in answers.items()}
                for source, answers in sorted(ratings.items())
            },
        ),
        Table(
            "Against",
            {
                rival: {"Xunpu preferred": fmean(won), "answers": len(won)}
                for rival, won in wins.items()
            },
        ),
    ]
