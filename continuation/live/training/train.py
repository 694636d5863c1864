"""Prepare the songs and the SoundFonts, and train the three networks that play along."""

from dataclasses import replace

from continuation.live.training import changes, listener, scorer
from continuation.live.training.library import load_samplers, load_songs, prepare
from xunpu.training.loop import Run

__all__ = ["prepare", "train"]


def train(run: Run) -> None:
    """Each network in turn, for the run's minutes or until its steps are done."""
    songs, samplers = load_songs(run.folder), load_samplers(run.folder)
    listener.train_listener(
        replace(run, part="listener", steps=listener.TRAINING_STEPS), *songs, samplers
    )
    changes.train_changes(replace(run, part="changes", steps=changes.TRAINING_STEPS), *songs)
    scorer.train_scorer(replace(run, part="scorer", steps=scorer.TRAINING_STEPS), *songs, samplers)
