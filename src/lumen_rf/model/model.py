"""A loaded model, which turns samples into verdicts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import NDArray

from lumen_rf.errors import LumenError
from lumen_rf.features.extractor import Extractor
from lumen_rf.features.segments import segments, windows
from lumen_rf.model.card import Card
from lumen_rf.model.decision import Decider, Decision, Evidence, pool
from lumen_rf.model.file import CARD_KEY, model_path, parse_card, read_checked
from lumen_rf.model.judgement import Encoded, Judgement, Reception, without_unused_samples
from lumen_rf.model.runtime import OnnxRuntime, Outputs, Runtime, network_inputs
from lumen_rf.model.summary import Summary
from lumen_rf.model.verdict import Verdict
from lumen_rf.parallel import cores, in_spurts
from lumen_rf.sources.base import Block, Source, SourceOptions
from lumen_rf.sources.opening import open_source

if TYPE_CHECKING:
    from lumen_rf.data.cache import Cached

_RKNN = b"RKNN"
_PRECEDENCE = {"known": 0, "unknown": 1, "quiet": 2}
_SPURT, _ALL_SPURTS = 24, 96
"""Slices of segments that a thread, and all threads together, take in a row if nobody waits for verdicts."""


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
        live = source.info.samples is None
        summary = Summary()
        for judgement in self.judge(source, 1 if live else threads or cores(), live):
            summary.add(judgement.verdict)
            yield judgement.verdict
        if not summary.windows:
            raise LumenError(f"{source.info.name}: holds no samples")
        yield summary.verdict()

    def judge(self, source: Source, threads: int = 1, live: bool = True) -> Iterator[Judgement]:
        """Judge each window. If `live`, that is as soon as its last segment has come, with its samples."""
        extractor, rate_hz = Extractor(self.card.front_end, source.info), source.info.sample_rate_hz

        def receive(segment: Block) -> Encoded:
            features = extractor(segment)
            span_s = (segment.start / rate_hz, (segment.start + len(segment.samples)) / rate_hz)
            ended = segment.time and segment.time + timedelta(seconds=span_s[1] - span_s[0])
            encoded = self._sliced(
                segment.gap, span_s, features.values, features.activity, extractor.first_bins
            )
            encoded.reception = Reception(features, segment.center_hz, ended, segment if live else None)
            return encoded

        def judgement(window: list[Encoded], part: int, decision: Decision) -> Judgement:
            kept = window[-1].reception
            assert kept is not None
            newest, kept.segment = replace(kept), None  # The samples go as soon as the caller lets them.
            center_hz = newest.center_hz and newest.center_hz + extractor.offsets_hz[part]
            verdict = self._verdict(source.info.name, center_hz, window, decision)
            return Judgement(verdict, newest, decision.clearance, window, part, extractor)

        cut = segments(source, extractor.segment_samples)
        spurt = 1 if live else max(1, min(_SPURT, _ALL_SPURTS // threads) // len(extractor.first_bins))
        stream = in_spurts(receive, self._encode, cut, spurt, threads * (threads > 1))
        yield from starmap(
            judgement, self._decisions(without_unused_samples(stream, self.card.front_end.depth))
        )

    def judge_cached(self, recording: "Cached") -> Iterator[tuple[Verdict, Evidence]]:
        """The same verdicts from the feature cache, each with the evidence behind it."""
        sliced = (
            self._sliced(
                bool(recording.starts_run[index]),
                tuple(recording.span_s[index].tolist()),
                recording.read(index)[0],
                recording.activity[index],
                recording.first_bins,
            )
            for index in range(len(recording))
        )
        for window, _, decision in self._decisions(map(self._encode, sliced)):
            verdict = self._verdict(recording.entry.location, recording.center_hz, window, decision)
            yield verdict, decision.evidence

    def evidence(self, window: Sequence[NDArray] | NDArray, active: Sequence[bool] | NDArray) -> Evidence:
        """Run the network on the features of one window, of the model's width."""
        return pool(self.card, window, self._run(window), active)

    def _run(self, values: Sequence[NDArray] | NDArray) -> list[Outputs]:
        return [self.runtime(features) for features in network_inputs(self.card.front_end, values)]

    def _sliced(
        self,
        starts_run: bool,
        span_s: tuple[float, float],
        values: NDArray,
        activity: NDArray,
        first_bins: Iterable[int],
    ) -> Encoded:
        parts = [values[..., first : first + self.card.front_end.fft_size] for first in first_bins]
        return Encoded(starts_run, span_s, parts, (activity > 1).tolist(), [])

    def _encode(self, sliced: Encoded) -> Encoded:
        if self.card.front_end.feature == "waterfall":
            sliced.outputs = self._run(sliced.values)
        return sliced

    def _decisions(self, stream: Iterable[Encoded]) -> Iterator[tuple[list[Encoded], int, Decision]]:
        for window in windows(stream, self.card.front_end.depth, lambda each: each.starts_run):
            yield window, *self._decide(window)

    def _decide(self, window: list[Encoded]) -> tuple[int, Decision]:
        """Of all slices of the band, the one with the firmest finding."""
        decisions = []
        for part in range(len(window[0].values)):
            values = [each.values[part] for each in window]
            outputs = [each.outputs[part] for each in window] if window[0].outputs else self._run(values)
            active = [each.active[part] for each in window]
            decisions.append(self.decide(pool(self.card, values, outputs, active)))

        def rank(part: int) -> tuple[int, float, float]:
            decision = decisions[part]
            firmness = decision.novelty if decision.status == "known" else -decision.evidence.presence
            return _PRECEDENCE[decision.status], firmness, abs(2 * part + 1 - len(decisions))

        best = min(range(len(decisions)), key=rank)
        return best, decisions[best]

    def _verdict(
        self, name: str, center_hz: float | None, window: list[Encoded], decision: Decision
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
