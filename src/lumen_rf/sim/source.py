"""The simulator as a source of samples."""

import hashlib
import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lumen_rf.sim.draws import key_of
from lumen_rf.sim.profiles import DATA, catalogue
from lumen_rf.sim.receiver import Receiver
from lumen_rf.sim.scene import Scene, in_band
from lumen_rf.sim.schedule import epoch_of
from lumen_rf.sim.settings import Settings, split, validated
from lumen_rf.sources.base import Block, Source, SourceInfo, SourceOptions


class SceneSource(Source):
    """A scene's samples depend only on its location, and on when and where it is retuned."""

    def __init__(self, location: str, scene: Scene, scale: float) -> None:
        self.scene = scene
        self._center_hz = scene.center_hz
        settings = scene.settings
        samples = None if math.isinf(settings.seconds) else max(1, round(settings.seconds * settings.rate))
        self.info = SourceInfo(
            location, settings.format, settings.rate, scene.center_hz, samples, scale, True
        )

    def tune(self, center_hz: float) -> None:
        """Listen elsewhere from the next block on. The transmitters carry on as they were."""
        self._center_hz = float(center_hz)

    def blocks(self, size: int) -> Iterator[Block]:
        start, total = 0, self.info.samples
        center_hz = self._center_hz
        receiver = Receiver(self.scene, center_hz, start)
        while total is None or start < total:
            if retuned := center_hz != self._center_hz:
                center_hz = self._center_hz
                receiver = Receiver(self.scene, center_hz, start)
            count = size if total is None else min(size, total - start)
            yield Block(receiver.read(count), start, center_hz, gap=retuned)
            start += count

    def truth(self) -> NDArray[np.float64] | None:
        """The links' bursts that are in band at the present tuning. None for an endless scene."""
        if self.info.samples is None:
            return None
        seconds = self.info.samples / self.info.sample_rate_hz
        found = [np.empty((0, 2))]
        for voice in self.scene.voices:
            for epoch in range(epoch_of(seconds) + 1 if voice.is_link else 0):
                bursts = voice.bursts(epoch)
                heard = in_band(bursts.center_hz, voice.width_hz, self._center_hz, self.info.sample_rate_hz)
                found.append(np.stack([bursts.start_s[heard], bursts.end_s[heard]], axis=1))
        spans = np.concatenate(found).clip(0, seconds)
        spans = spans[spans[:, 1] > spans[:, 0]]
        return spans[spans[:, 0].argsort(kind="stable")]


@cache
def _simulator_digest() -> bytes:
    files = sorted([*DATA.glob("*.toml"), *DATA.parent.glob("*.py")])
    return hashlib.blake2b(b"".join(file.read_bytes() for file in files)).digest()


def scene_identity(location: str) -> str:
    """A text for caches: it changes with the location, the simulator and the user's profiles."""
    profiles = split(location)[1].get("profiles")
    return f"{location} {key_of(_simulator_digest(), profiles and catalogue(profiles)):x}"


def open_scene(location: str, options: SourceOptions | None = None) -> SceneSource:
    """Open `sim:NAME[+NAME...][?key=value&...]`. What `options` gives wins over the keys."""
    options = options or SourceOptions()
    names, keys = split(location)
    given = {"format": options.format, "rate": options.sample_rate_hz, "freq": options.center_hz}
    settings = validated(Settings, location, keys | {k: v for k, v in given.items() if v is not None})
    return SceneSource(location, Scene(location, names, settings), options.scale)
