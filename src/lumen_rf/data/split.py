"""Dividing a data set by session, so that nothing that was recorded together is on two sides."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from lumen_rf.data.cache import Cached
from lumen_rf.data.entry import BACKGROUND, Entry, Split
from lumen_rf.errors import LumenError

log = logging.getLogger(__name__)

_VALIDATION_SHARE_OF_TIME = 0.2


@dataclass(frozen=True)
class Stretch:
    """Consecutive segments of one recording."""

    recording: Cached
    first: int
    stop: int

    @classmethod
    def whole(cls, recording: Cached) -> "Stretch":
        return cls(recording, 0, len(recording))

    def runs_on(self, first: int, part: int) -> bool:
        """Whether a segment and the next follow without a gap, both with a signal in this slice."""
        recording = self.recording
        return bool(
            self.first <= first < self.stop - 1
            and not recording.starts_run[first + 1]
            and abs(recording.span_s[first, 1] - recording.span_s[first + 1, 0]) < 1e-9
            and recording.activity[first : first + 2, part].min() > 1
        )


@dataclass
class Division:
    """The three sides of a data set."""

    train: list[Stretch] = field(default_factory=list)
    validation: list[Stretch] = field(default_factory=list)
    test: list[Stretch] = field(default_factory=list)
    not_independently_tested: list[str] = field(default_factory=list)
    """Classes with no session to spare. They are validated on the ends of their training recordings."""


class _Marked(Protocol):
    @property
    def entry(self) -> Entry: ...

    @property
    def fingerprints(self) -> NDArray[np.uint64]: ...


Recording = TypeVar("Recording", bound=_Marked)


def sessions_of(recordings: Sequence[Recording]) -> list[list[Recording]]:
    """Group the recordings that share a session's name, or any samples."""
    joined = DisjointSet(recording.entry.session for recording in recordings)
    owners: dict[int, str] = {}
    for recording in recordings:
        session = recording.entry.session
        for mark in recording.fingerprints[recording.fingerprints != 0].tolist():
            if joined.merge(session, owners.setdefault(mark, session)):
                log.warning("%s and %s share samples, so they count as one session.", owners[mark], session)
    groups = defaultdict(list)
    for recording in recordings:
        groups[joined[recording.entry.session]].append(recording)
    return sorted(groups.values(), key=lambda group: min(each.entry.session for each in group))


def divide(recordings: Sequence[Cached], seed: int) -> Division:
    """Hold out a sixth of each class's sessions for validation and a sixth for test, evenly over its states.

    That is the paper's 8/2/2. A side that the user fixed is kept.
    """
    groups = sessions_of(recordings)
    sides = _choose_sides(groups, np.random.default_rng(seed))
    labels_on: dict[Split, set[str]] = defaultdict(set)
    for group, side in zip(groups, sides, strict=True):
        labels_on[side].update(recording.entry.label for recording in group)
    division = Division()
    for group, side in zip(groups, sides, strict=True):
        for recording in group:
            if side == "train" and recording.entry.label not in labels_on["validation"]:
                _divide_in_time(recording, division)
            else:
                getattr(division, side).append(Stretch.whole(recording))
    division.not_independently_tested = sorted(
        labels_on["train"] - labels_on["validation"] - labels_on["test"]
    )
    return division


def _choose_sides(groups: list[list[Cached]], rng: np.random.Generator) -> list[Split]:
    sides = [_fixed_side(group) for group in groups]
    labels = [{recording.entry.label for recording in group} for group in groups]
    members = defaultdict(list)
    for index in rng.permutation(len(groups)).tolist():
        for label in sorted(labels[index]):
            members[label].append(index)
    trainable = Counter(
        label for each, side in zip(labels, sides, strict=True) for label in each if side in (None, "train")
    )
    for label in sorted(members, key=lambda label: (len(members[label]), label)):
        seen: Counter[str | None] = Counter()
        turns = {}
        for index in members[label]:
            seen[state := groups[index][0].entry.state] += 1
            turns[index] = seen[state]
        in_turn = sorted(turns, key=turns.__getitem__)
        held_out: tuple[Split, ...] = ("test", "validation")
        for side in held_out:
            wanted = max(1, round(len(in_turn) / 6)) - sum(sides[index] == side for index in in_turn)
            for index in in_turn:
                # One session shows a network too little, so two stay for training wherever there are two.
                if wanted > 0 and sides[index] is None and all(trainable[each] > 2 for each in labels[index]):
                    sides[index] = side
                    trainable.subtract(labels[index])
                    wanted -= 1
    return [side or "train" for side in sides]


def _fixed_side(group: list[Cached]) -> Split | None:
    fixed = {each.entry.split: each.entry.location for each in group if each.entry.split}
    if len(fixed) > 1:
        listed = " and ".join(f"{location} ({side})" for side, location in fixed.items())
        raise LumenError(
            f"{listed} share a session or samples, so they cannot be on different sides of the split"
        )
    return next(iter(fixed), None)


def _divide_in_time(recording: Cached, division: Division) -> None:
    """Validate on the end of the signal, with one unused segment in between."""
    useful = np.flatnonzero((recording.activity.max(1) > 1) | (recording.entry.label == BACKGROUND))
    if len(useful) < 4:
        division.train.append(Stretch.whole(recording))
        return
    cut = int(useful[-max(1, round(_VALIDATION_SHARE_OF_TIME * len(useful)))])
    division.train.append(Stretch(recording, 0, cut - 1))
    division.validation.append(Stretch(recording, cut, len(recording)))
