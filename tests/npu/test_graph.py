import numpy as np
import pytest

from lumen_rf.model.architectures import ARCHITECTURES
from lumen_rf.model.runtime import OnnxRuntime, input_shape
from lumen_rf.npu.graph import for_npu
from lumen_rf.training.plan import Plan

PLANS = [
    *map(Plan, ARCHITECTURES),
    Plan("lumen", fft_size=128, depth=5, kernels=(1, 7, 9, 255)),
    Plan("basic", fft_size=256, kernels=(1,)),
]


@pytest.mark.parametrize("plan", PLANS, ids=lambda plan: f"{plan.arch}-{plan.kernels}")
def test_rewriting_keeps_the_function(untrained, plan):
    graph, front_end = untrained(plan)
    rewritten, feed = for_npu(graph, front_end)
    features = np.random.default_rng(0).normal(-70, 10, input_shape(front_end)).astype(np.float32)
    fed = np.ascontiguousarray(feed(features).transpose(0, 3, 1, 2))
    for before, after in zip(OnnxRuntime(graph)(features), OnnxRuntime(rewritten)(fed), strict=True):
        if before is not None:
            assert after.ndim == 4
            np.testing.assert_allclose(after.ravel(), before.ravel(), atol=1e-5)
