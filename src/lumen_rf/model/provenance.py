"""Which recordings shaped a model, known by their content."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import numpy as np

from lumen_rf.data.cache import Cached
from lumen_rf.data.entry import BACKGROUND
from lumen_rf.data.split import Division, sessions_of
from lumen_rf.model.card import Card, Session

_MOST_PER_RECORDING = 256


def session_record(recordings: Sequence[Cached], use: Literal["train", "validation", "enrolled"]) -> Session:
    """One session's entry in the card. A long recording is marked at evenly spaced segments."""
    marks = [each.fingerprints[:: -(-len(each) // _MOST_PER_RECORDING)] for each in recordings]
    return Session(
        name=recordings[0].entry.session,
        labels=sorted({each.entry.label for each in recordings}),
        use=use,
        fingerprints=np.setdiff1d(np.concatenate(marks), np.zeros(1, np.uint64)),
    )


def session_records(division: Division) -> list[Session]:
    """The sessions of the training and validation sides."""
    trained = {stretch.recording.entry.session for stretch in division.train}
    by_name: dict[str, dict[int, Cached]] = defaultdict(dict)
    for stretch in (*division.train, *division.validation):
        by_name[stretch.recording.entry.session][id(stretch.recording)] = stretch.recording
    return [
        session_record(list(recordings.values()), "train" if name in trained else "validation")
        for name, recordings in by_name.items()
    ]


def simulated_labels(recordings: Sequence[Cached]) -> list[str]:
    """The classes that have no real recording."""
    real = {each.entry.label for each in recordings if not each.simulated}
    return sorted({each.entry.label for each in recordings} - real - {BACKGROUND})


def unseen(card: Card, recordings: Sequence[Cached]) -> list[Cached]:
    """The recordings of the sessions that share no samples with anything that shaped the model."""
    seen = {mark for session in card.sessions for mark in session.fingerprints.tolist()}
    return [
        recording
        for group in sessions_of(recordings)
        if all(seen.isdisjoint(each.fingerprints.tolist()) for each in group)
        for recording in group
    ]
