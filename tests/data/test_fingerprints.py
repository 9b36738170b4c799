import hashlib

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lumen_rf.data.fingerprints import fingerprint


@given(
    count=st.integers(1, 9000),
    ceiling=st.sampled_from([3, 100]),
    dtype=st.sampled_from(["i1", "i2", "f4"]),
    seed=st.integers(0, 99),
)
def test_it_hashes_the_rises_after_the_first_of_the_largest_i_values(count, ceiling, dtype, seed):
    """Models store fingerprints, so they must never change."""
    samples = np.random.default_rng(seed).normal(0, 20, (count, 2)).clip(-100, ceiling).astype(dtype)
    peak = samples[:-512, 0].argmax() if count > 512 else 0
    rises = np.packbits(np.diff(samples[peak : peak + 512].astype(float), axis=0) > 0)
    expected = int.from_bytes(hashlib.blake2b(rises.tobytes(), digest_size=8).digest())
    assert fingerprint(samples) == (expected if len(set(rises)) >= 16 else 0)
