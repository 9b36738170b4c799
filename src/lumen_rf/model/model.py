"""A loaded model, which turns samples into verdicts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lumen_rf.data.cache import Cached
from lumen_rf.errors import LumenError
from lumen_rf.features.extractor import Extractor, Features
from lumen_rf.features.segments import segments, windows
from lumen_rf.model.card import Card
from lumen_rf.model.decision import Decider, Decision, Evidence, pool
from lumen_rf.model.file import CARD_KEY, model_path, parse_card, read_checked
from lumen_rf.model.measuring import measure_link
from lumen_rf.model.runtime import OnnxRuntime, Outputs, Runtime, network_inputs
from lumen_rf.model.summary import Summary
from lumen_rf.model.verdict import LinkMeasurement, Verdict
from lumen_rf.parallel import cores, ordered_map
from lumen_rf.sources.base import Block, Source, SourceOptions
from lumen_rf.sources.opening import open_source

_RKNN = b"RKNN"
_PRECEDENCE = {"known": 0, "unknown": 1, "quiet": 2}


@dataclass
class _Encoded:
    """One segment, with an item for each slice of the band."""

    starts_run: bool
    span_s: tuple[float, float]
    values: list[NDArray]
    active: list[bool]
    outputs: list[Outputs]
    """Empty where the network needs the whole window."""
    features: Features | None = None
    segment: Block | None = None


def _keeping_newest_samples(stream: Iterable[_Encoded]) -> Iterator[_Encoded]:
    """Let go of a segment's samples once the next of its run has come."""
    previous = None
    for encoded in stream:
        if previous is not None and not encoded.starts_run:
            previous.segment = None
        yield (previous := encoded)


@dataclass(frozen=True)
class Judgement:
    """A verdict, with what it was made from."""

    verdict: Verdict
    segment: Block
    """The newest segment of the window."""
    features: Features
    clearance: float
    """From 0 to 1: how far the window stands clear of background."""
    _window: list[_Encoded]
    _part: int
    _extractor: Extractor

    def link(self) -> LinkMeasurement | None:
        """Measure the link. None if all is quiet, or if it cannot be told from its neighbours."""
        first, width = self._extractor.first_bins[self._part], self._extractor.front_end.fft_size
        cells, noise, shares = [], [], []
        for each in self._window:
            if each.features and each.outputs and (share := each.outputs[self._part].share) is not None:
                cells.append(each.features.spectra.cells[:, first : first + width])
                noise.append(each.features.noise[first : first + width])
                shares.append(share)
        found = measure_link(cells, noise, shares) if shares and self.verdict.status != "quiet" else None
        if found is None:
            return None
        middle, bins, power = found
        size, bin_hz = self._extractor.framing.fft_size, self._extractor.bin_hz
        return LinkMeasurement(
            (first + middle - size / 2) * bin_hz, bins * bin_hz, 10 * float(np.log10(power / size))
        )


class Model:
    """Use `load_model` to get one."""

    def __init__(self, card: Card, runtime: Runtime) -> None:
        self.card, self.runtime = card, runtime
        self.decide = Decider(card)

    def identify(
        self,
        recording: str | Path | NDArray | Source,
        *,
        sample_rate_hz: float | None = None,
        center_hz: float | None = None,
        format: str | None = None,
        scale: float = 1.0,
        threads: int | None = None,
    ) -> Iterator[Verdict]:
        """Yield a verdict for each window of a file or an array of samples, and last the summary.

        The keywords describe samples that do not describe themselves. All cores are used unless `threads`
        says otherwise.
        """
        source = open_source(recording, SourceOptions(format, sample_rate_hz, center_hz, scale))
        threads = 1 if source.info.samples is None else threads or cores()  # A stream must not lag.
        summary = Summary()
        for judgement in self.judge(source, threads):
            summary.add(judgement.verdict)
            yield judgement.verdict
        if not summary.windows:
            raise LumenError(f"{source.info.name}: holds no samples")
        yield summary.verdict()

    def judge(self, source: Source, threads: int = 1) -> Iterator[Judgement]:
        """Judge each window as soon as its last segment has come."""
        extractor, rate_hz = Extractor(self.card.front_end, source.info), source.info.sample_rate_hz

        def encode(segment: Block) -> _Encoded:
            features = extractor(segment)
            span_s = (segment.start / rate_hz, (segment.start + len(segment.samples)) / rate_hz)
            encoded = self._encode(
                segment.gap, span_s, features.values, features.activity, extractor.first_bins
            )
            encoded.features, encoded.segment = features, segment
            return encoded

        cut = segments(source, extractor.segment_samples)
        stream = _keeping_newest_samples(ordered_map(encode, cut, threads if threads > 1 else 0))
        for window in windows(stream, self.card.front_end.depth, lambda each: each.starts_run):
            segment, features = window[-1].segment, window[-1].features
            assert segment is not None
            assert features is not None
            part, decision = self._decide(window)
            center_hz = segment.center_hz and segment.center_hz + extractor.offsets_hz[part]
            verdict = self._verdict(source.info.name, center_hz, window, decision)
            yield Judgement(verdict, segment, features, decision.clearance, window, part, extractor)

    def judge_cached(self, recording: Cached) -> Iterator[tuple[Verdict, Evidence]]:
        """The same verdicts from the feature cache, each with the evidence behind it."""
        encoded = (
            self._encode(
                bool(recording.starts_run[index]),
                tuple(recording.span_s[index].tolist()),
                recording.read(index)[0],
                recording.activity[index],
                recording.first_bins,
            )
            for index in range(len(recording))
        )
        for window in windows(encoded, self.card.front_end.depth, lambda each: each.starts_run):
            decision = self._decide(window)[1]
            yield (
                self._verdict(recording.entry.location, recording.center_hz, window, decision),
                decision.evidence,
            )

    def evidence(self, window: Sequence[NDArray] | NDArray, active: Sequence[bool] | NDArray) -> Evidence:
        """Run the network on the features of one window, of the model's width."""
        return pool(self.card, self._run(window), active)

    def _run(self, values: Sequence[NDArray] | NDArray) -> list[Outputs]:
        return [self.runtime(features) for features in network_inputs(self.card.front_end, values)]

    def _encode(
        self,
        starts_run: bool,
        span_s: tuple[float, float],
        values: NDArray,
        activity: NDArray,
        first_bins: Iterable[int],
    ) -> _Encoded:
        parts = [values[..., first : first + self.card.front_end.fft_size] for first in first_bins]
        outputs = self._run(parts) if self.card.front_end.feature == "waterfall" else []
        return _Encoded(starts_run, span_s, parts, (activity > 1).tolist(), outputs)

    def _decide(self, window: list[_Encoded]) -> tuple[int, Decision]:
        """Of all slices of the band, the one with the firmest finding."""
        decisions = []
        for part in range(len(window[0].values)):
            if window[0].outputs:
                outputs = [each.outputs[part] for each in window]
            else:
                outputs = self._run([each.values[part] for each in window])
            decisions.append(self.decide(pool(self.card, outputs, [each.active[part] for each in window])))

        def rank(part: int) -> tuple[int, float, float]:
            decision = decisions[part]
            firmness = decision.novelty if decision.status == "known" else -decision.evidence.presence
            return _PRECEDENCE[decision.status], firmness, abs(2 * part + 1 - len(decisions))

        best = min(range(len(decisions)), key=rank)
        return best, decisions[best]

    def _verdict(
        self, name: str, center_hz: float | None, window: list[_Encoded], decision: Decision
    ) -> Verdict:
        return Verdict(
            type="window",
            source=name,
            center_hz=center_hz,
            start_s=window[0].span_s[0],
            end_s=window[-1].span_s[1],
            status=decision.status,
            label=decision.nearest if decision.status == "known" else None,
            nearest=decision.nearest,
            confidence=round(decision.confidence, 4),
            novelty=round(decision.novelty, 4),
            simulated=decision.nearest in self.card.simulated,
        )


def load_model(name: str | Path | Model) -> Model:
    """Open a model file, or `starter`."""
    if isinstance(name, Model):
        return name
    path = model_path(name)
    content = read_checked(path)
    if content.startswith(_RKNN):
        from lumen_rf.npu.runtime import load_rknn

        return Model(*load_rknn(content, path))
    runtime = OnnxRuntime(content)
    return Model(parse_card(runtime.session.get_modelmeta().custom_metadata_map[CARD_KEY], path), runtime)


def load_card(name: str | Path) -> Card:
    """A model's card. That of an .rknn file needs no NPU."""
    path = model_path(name)
    if (content := read_checked(path)).startswith(_RKNN):
        from lumen_rf.npu.file import parse_rknn

        return parse_rknn(content, path)[1]
    return load_model(path).card
