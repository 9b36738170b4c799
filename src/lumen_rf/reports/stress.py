"""Accuracy against SNR and under one impairment at a time, on a bounded sample of the held-out recordings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

import numpy as np
from numpy.typing import NDArray

from lumen_rf.console import progress
from lumen_rf.data.cache import Cached
from lumen_rf.data.entry import BACKGROUND
from lumen_rf.model.model import Model
from lumen_rf.parallel import cores, ordered_map
from lumen_rf.reports.impairing import Excerpt, Samples
from lumen_rf.reports.judging import Judged, bursts_s, overlapping, spans_s
from lumen_rf.sim.settings import join, split
from lumen_rf.sources.arrays import ArraySource
from lumen_rf.sources.base import Source, SourceOptions, to_complex
from lumen_rf.sources.opening import open_source, scheme_of

MOST_RECORDINGS = 28
_SAMPLES_AT_ONCE = 32e6
"""Over all threads. Each thread holds several copies of one window's samples."""
_SEARCHED_S = 30.0
"""How far into a recording its first burst may lie."""


@dataclass(frozen=True)
class Condition:
    """One change, as keys of a simulated scene and as something done to recorded samples."""

    name: str
    keys: dict[str, object] = field(default_factory=dict)
    spoil: Callable[[Excerpt], Samples | None] = lambda excerpt: None
    snr_db: int | None = None


def _at_snr(snr_db: int) -> Condition:
    return Condition(f"SNR {snr_db} dB", {"snr": snr_db}, lambda excerpt: excerpt.snr(snr_db), snr_db)


CONDITIONS = (
    *map(_at_snr, (-18, -12, -6, 0, 6, 12, 18)),
    Condition("Unchanged", {}, lambda each: each.samples),
    Condition(
        "Wi-Fi, 20 dB over the noise",
        {"neighbours": "wifi", "interference": 20},
        lambda each: each.neighbour("wifi", 20),
    ),
    Condition(
        "Bluetooth, 20 dB over the noise",
        {"neighbours": "bluetooth", "interference": 20},
        lambda each: each.neighbour("bluetooth", 20),
    ),
    Condition(
        "Multipath, 300 ns",
        {"multipath": 300, "rice": 0, "doppler": 0},
        lambda each: each.channel(300, 0, 0),
    ),
    Condition("Fading, 200 Hz Doppler", {"rice": 0, "doppler": 200}, lambda each: each.channel(None, 0, 200)),
    Condition("Crystal, 60 ppm off", {"crystal": 60}, lambda each: each.crystal(60)),
    Condition("DC spike, 10 dB over the noise", {"dc": 10}, lambda each: each.dc(10)),
    Condition("IQ image, -20 dBc", {"image": -20}, lambda each: each.image(-20)),
    Condition("Band edges down 15 dB", {"droop": 15}, lambda each: each.droop(15)),
    Condition("Clipping, 6 dB over full scale", {"clip": 6}, lambda each: each.clip(6)),
    Condition("4-bit converter", {"bits": 4}, lambda each: each.bits(4)),
    Condition("Field: weak, faded and crowded", {"env": "field"}),
)


def sample_of(recordings: Sequence[Cached], labels: set[str]) -> list[Cached]:
    """A few recordings of trained classes that hold a burst, taking the classes in turn."""
    by_label = defaultdict(list)
    for index in np.random.default_rng(0).permutation(len(recordings)):
        recording = recordings[index]
        if recording.entry.label in labels - {BACKGROUND} and _first_burst(recording) is not None:
            by_label[recording.entry.label].append(recording)
    in_turn = chain.from_iterable(zip_longest(*(by_label[label] for label in sorted(by_label))))
    return [recording for recording in in_turn if recording is not None][:MOST_RECORDINGS]


def is_scene(recording: Cached) -> bool:
    return scheme_of(recording.entry.location) == "sim"


def stress(models: Sequence[Model], sample: Sequence[Cached]) -> list[dict[str, Judged]]:
    """For each model, its verdicts under each condition that could be had. All hear the same samples."""
    fronts = [model.card.front_end for model in models]
    seconds = max(front.depth * front.segment_s for front in fronts)
    sessions = sorted({recording.entry.session for recording in sample})

    def judge(recording: Cached) -> list[tuple[int, str, Judged]]:
        session, found = sessions.index(recording.entry.session), []
        takes = _redrawn(recording, seconds) if is_scene(recording) else _spoilt(recording, seconds, session)
        for condition, source, bursts in takes:
            for number, model in enumerate(models):
                verdicts = [judgement.verdict for judgement in model.judge(source)]
                holds = overlapping(spans_s(verdicts), bursts)
                found.append((number, condition, Judged.of(verdicts, recording.entry.label, session, holds)))
        return found

    parts: list[dict[str, list[Judged]]] = [defaultdict(list) for _ in models]
    rate_hz = fronts[0].sample_rate_hz * max(each.shape[-1] / each.width for each in sample)
    results = ordered_map(judge, sample, min(cores(), int(_SAMPLES_AT_ONCE / (seconds * rate_hz))))
    for number, condition, rows in chain.from_iterable(progress(results, "Impairments", len(sample))):
        parts[number][condition].append(rows)
    return [{name: Judged.joined(tables) for name, tables in own.items()} for own in parts]


Take = tuple[str, Source, NDArray[np.float64]]
"""A condition's name, the samples under it, and their bursts."""


def _redrawn(recording: Cached, seconds: float) -> Iterator[Take]:
    names, keys = split(recording.entry.location)
    for condition in CONDITIONS:
        location = join(names, keys | condition.keys | {"seconds": f"{seconds:.9f}"})
        scene = open_source(location, recording.entry.options)
        info, bursts = scene.info, scene.truth()
        assert info.samples is not None
        assert bursts is not None
        options = SourceOptions(None, info.sample_rate_hz, info.center_hz, info.scale)
        yield condition.name, ArraySource(next(scene.blocks(info.samples)).samples, options), bursts


def _first_burst(recording: Cached) -> float | None:
    """The start of the first segment that holds a burst."""
    early = recording.span_s[recording.span_s[:, 0] < recording.span_s[0, 0] + _SEARCHED_S]
    busy = early[overlapping(early, bursts_s(recording))]
    return float(busy[0, 0]) if len(busy) else None


def _spoilt(recording: Cached, seconds: float, seed: int) -> Iterator[Take]:
    source = open_source(recording.entry.location, recording.entry.options)
    info = source.info
    first = round((_first_burst(recording) or 0) * info.sample_rate_hz)
    blocks = source.blocks(round(seconds * info.sample_rate_hz))
    block = next(block for block in blocks if block.start + len(block.samples) > first)
    excerpt = Excerpt(to_complex(block.samples, info.scale), info, seed)
    bursts = bursts_s(recording) - block.start / info.sample_rate_hz
    for condition in CONDITIONS:
        if (samples := condition.spoil(excerpt)) is not None:
            options = SourceOptions(None, info.sample_rate_hz, info.center_hz)
            yield condition.name, ArraySource(samples, options), bursts
