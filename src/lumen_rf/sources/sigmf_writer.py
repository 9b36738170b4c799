"""Streams blocks into a SigMF recording that is valid at every moment."""

import mmap
from contextlib import suppress
from datetime import UTC
from io import FileIO
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import to_json

from lumen_rf.errors import LumenError
from lumen_rf.sources.base import Block, SourceInfo
from lumen_rf.sources.formats import format_name
from lumen_rf.sources.sigmf_meta import DATA, EXTENSION, META, SIGMF_VERSION, Labels, write_metadata
from lumen_rf.sources.stored import Run, stored_index
from lumen_rf.writing import atomic_path, claim_output

__all__ = ["Labels", "SigmfWriter"]


class SigmfWriter:
    """Writes `path`.sigmf-meta and `path`.sigmf-data. Use it in a `with` block.

    Nothing appears on disk until the first block does. After that, a capture is described before its
    samples are written and the metadata changes in one step, so a kill or a full disk leaves a
    shorter recording, never a wrong one.

    `truth` is as `Source.truth()` gives it. It may be set at any time until `close`, which writes it.
    """

    def __init__(
        self,
        path: str | Path,
        info: SourceInfo,
        labels: Labels | None = None,
        *,
        truth: ArrayLike | None = None,
        description: str | None = None,
        force: bool = False,
    ) -> None:
        base = str(path).removesuffix(META).removesuffix(DATA)
        self.meta_path, self.data_path = Path(base + META), Path(base + DATA)
        claim_output(self.meta_path, force)
        claim_output(self.data_path, force)
        self.truth = truth
        self.samples = 0
        """How many have been written."""
        self._info = info
        labels = labels or Labels()
        self._label = labels.label
        labels = labels.model_copy(update={"simulated": labels.simulated or info.simulated})
        self._global: dict[str, Any] = {
            "core:version": SIGMF_VERSION,
            "core:sample_rate": info.sample_rate_hz,
            "core:recorder": "lumen-rf",
            **({"core:description": description} if description else {}),
            "core:extensions": [EXTENSION],
            **labels.model_dump(by_alias=True, exclude_defaults=True),
            **({"lumen:scale": info.scale} if info.scale != 1 else {}),
        }
        self._captures: list[dict[str, Any]] = []
        self._runs: list[Run] = []
        self._file: FileIO | None = None
        self._spare = range(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, block: Block) -> None:
        """Append a block. A gap, a jump in `start` or a retune begins a new capture."""
        if not len(block.samples):
            return
        format = format_name(block.samples.dtype)
        if self._global.setdefault("core:datatype", format) != format:
            raise ValueError(f"a block of {format} cannot follow {self._global['core:datatype']}")
        try:
            if self._file is None:
                self._begin(block)
                return
            last = self._runs[-1]
            continues = block.start == last.start + self.samples - last.stored
            if block.gap or not continues or self._center_hz(block) != last.center_hz:
                self._add_capture(block)
                self._describe_last_capture()
            self._append(self._file, block)
        except OSError as error:
            raise self._failure(error) from error

    def close(self) -> None:
        """Write the truth, if there is any, and finish."""
        if self._file is None or self._file.closed:
            return
        self._file.close()
        if self.truth is not None:
            self._global["lumen:truth"] = True
            try:
                self._describe(self._bursts())
            except OSError as error:
                raise self._failure(error) from error
        elif self._spare:
            with suppress(OSError):  # This only drops the blanks.
                self._describe()

    def _begin(self, block: Block) -> None:
        self._add_capture(block)
        try:
            with atomic_path(self.data_path) as scratch:
                with FileIO(scratch, "w") as file:
                    self._append(file, block)
                self.meta_path.unlink(missing_ok=True)
        except OSError:
            self.samples = 0
            raise
        try:
            self._describe()
        except OSError:
            self.samples = 0
            self.data_path.unlink()
            raise
        self._file = FileIO(self.data_path, "a")

    def _append(self, file: FileIO, block: Block) -> None:
        sample_bytes = 2 * block.samples.itemsize
        data = np.ascontiguousarray(block.samples).data.cast("B")
        done = 0
        try:
            while done < len(data):
                done += file.write(data[done:])
        finally:
            self.samples, extra = divmod(file.tell(), sample_bytes)
            if extra:
                file.seek(file.truncate(self.samples * sample_bytes))

    def _center_hz(self, block: Block) -> float | None:
        return self._info.center_hz if block.center_hz is None else block.center_hz

    def _add_capture(self, block: Block) -> None:
        run = Run(self.samples, int(block.start), self._center_hz(block))
        capture: dict[str, Any] = {"core:sample_start": run.stored, "core:global_index": run.start}
        if run.center_hz is not None:
            capture["core:frequency"] = float(run.center_hz)
        if block.time is not None:
            capture["core:datetime"] = block.time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        if self._runs:
            capture["lumen:gap"] = True
        self._runs.append(run)
        self._captures.append(capture)

    def _bursts(self) -> list[dict[str, Any]]:
        """The parts of the truth that were written, as annotations."""
        edges = np.rint(np.asarray(self.truth, np.float64).reshape(-1, 2) * self._info.sample_rate_hz)
        spans = sorted(
            [min(stored_index(self._runs, index), self.samples) for index in burst]
            for burst in edges.astype(np.int64).tolist()
        )
        return [
            {
                "core:sample_start": first,
                "core:sample_count": end - first,
                "core:label": self._label or "burst",
                "lumen:burst": True,
            }
            for first, end in spans
            if end > first
        ]

    def _describe(self, annotations: list[dict[str, Any]] | None = None, spare_bytes: int = 0) -> None:
        document = {"global": self._global, "annotations": annotations or [], "captures": self._captures}
        self._spare = write_metadata(self.meta_path, document, spare_bytes)

    def _describe_last_capture(self) -> None:
        """Write over blanks kept for this, so that a radio that often overflows is not slowed further.

        A write within one page needs no new disk space, and a kill cannot divide it.
        """
        text = b",\n    " + to_json(self._captures[-1])
        left_in_page = -self._spare.start % mmap.PAGESIZE
        spare = self._spare[left_in_page if left_in_page < len(text) else 0 :]
        if len(spare) < len(text):
            self._describe(spare_bytes=len(text) * len(self._captures))
            return
        with FileIO(self.meta_path, "r+") as file:
            file.seek(spare.start)
            file.write(text)
        self._spare = spare[len(text) :]

    def _failure(self, error: OSError) -> LumenError:
        kept = f"the {self.samples:,} samples so far are kept" if self.samples else "nothing was written"
        return LumenError(f"{self.data_path}: cannot be written ({error.strerror}); {kept}")
