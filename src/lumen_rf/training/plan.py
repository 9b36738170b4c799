"""What to train. Importing this needs no PyTorch."""

from dataclasses import dataclass, replace

from lumen_rf.errors import LumenError
from lumen_rf.features.settings import FrontEnd, default_fft_size
from lumen_rf.model.architectures import PaperLayout, architecture


@dataclass(frozen=True)
class Plan:
    """The choices of one training run. None means the network's own default."""

    arch: str = "field"
    epochs: int | None = None
    seed: int = 0
    device: str = "cpu"
    segment_s: float = FrontEnd.segment_s
    fft_size: int | None = None
    depth: int | None = None
    kernels: tuple[int, ...] | None = None
    """Of the first stage's branches, in the paper's networks."""

    def __post_init__(self) -> None:
        chosen = architecture(self.arch)
        if self.epochs is not None and self.epochs < 1:
            raise LumenError(f"the number of epochs must be at least 1, not {self.epochs}")
        if self.depth not in (None, 1) and not chosen.stacks:
            raise LumenError(f"{self.arch} looks at one segment at a time, so it takes no stack depth")
        if self.kernels is not None and chosen.layout is None:
            raise LumenError(f"kernel sizes belong to the paper's networks, not to {self.arch}")
        if self.kernels is not None and not (
            self.kernels and all(0 < size < 256 and size % 2 for size in self.kernels)
        ):
            raise LumenError(f"kernel sizes must be odd, from 1 to 255, not {self.kernels}")

    @property
    def layout(self) -> PaperLayout | None:
        layout = architecture(self.arch).layout
        return layout and replace(layout, kernels=self.kernels or layout.kernels)

    def front_end(self, sample_rate_hz: float) -> FrontEnd:
        chosen = architecture(self.arch)
        fft_size = (
            default_fft_size(chosen.feature, sample_rate_hz) if self.fft_size is None else self.fft_size
        )
        depth = (FrontEnd.depth if chosen.stacks else 1) if self.depth is None else self.depth
        return FrontEnd(chosen.feature, sample_rate_hz, fft_size, self.segment_s, depth)
