"""Waveforms against published figures, and against other people's off-air recordings."""

import numpy as np
import pytest
from scipy import ndimage, signal

from lumen_rf.sim.source import open_scene
from tests.sim.measure import db, iq, occupied_hz, psd, repetition, whole_bursts

WHOLE_BAND = "rate=100M&freq=2.44G&env=ideal&snr=45&gain=30&format=cf32"


def centred(burst, rate_hz):
    middle_hz = np.mean(occupied_hz(burst, rate_hz, 2048))
    return burst * np.exp(-2j * np.pi * middle_hz / rate_hz * np.arange(len(burst)))


@pytest.mark.parametrize(
    ("link", "burst_ms", "period_ms", "width_mhz"),
    [
        ("symax", 0.6, 4, 0.5),
        ("bayang", 0.2, 2, 1.05),
        ("elrs-lora-250", 3.3, 4, 0.83),
        ("elrs-flrc-500", 0.389, 2, 0.7),
        ("frsky-d16", 4.3, 9, 0.19),
        ("fasst", 1.88, 7, 2.6),
        ("ocusync-3", 0.51, 5, 1.1),
    ],
)
def test_control_links_have_their_published_timing_and_width(link, burst_ms, period_ms, width_mhz):
    location = f"sim:{link}?{WHOLE_BAND}&link=control"
    truth = open_scene(location).truth() * 1e3
    assert np.median(truth[:, 1] - truth[:, 0]) == pytest.approx(burst_ms, rel=1e-3)
    assert np.median(np.diff(truth[:, 0])) == pytest.approx(period_ms, abs=0.01)
    bursts, rate_hz = whole_bursts(location + "&seconds=0.015")
    assert np.ptp(occupied_hz(bursts[0], rate_hz, 8192)) == pytest.approx(width_mhz * 1e6, rel=0.15)


def test_gfsk_has_its_deviation_and_a_steady_envelope():
    (burst, *_), rate_hz = whole_bursts(f"sim:symax?{WHOLE_BAND}&seconds=0.01")
    burst = signal.resample_poly(centred(burst, rate_hz), 1, 25)[40:-40]
    hz = np.angle(burst[1:] * burst[:-1].conj()) * 4e6 / (2 * np.pi)
    assert np.ptp(np.percentile(hz, [10, 90])) / 2 == pytest.approx(160e3, rel=0.02)
    assert np.abs(burst).std() / np.abs(burst).mean() < 0.01


def test_a_lora_receiver_would_find_one_tone_in_each_symbol():
    (burst, *_), rate_hz = whole_bursts(f"sim:elrs-lora-250?{WHOLE_BAND}&seconds=0.01")
    chips = signal.resample_poly(centred(burst, rate_hz), 13, 1600)[: 12 * 64].reshape(12, 64)
    tones = np.abs(np.fft.fft(chips * np.exp(-1j * np.pi * np.arange(64) ** 2 / 64), 256)) ** 2
    assert (4 * tones.max(axis=1) / tones.sum(axis=1) > 0.8).all()
    assert np.ptp(tones.argmax(axis=1)) <= 1


def test_a_beacon_is_barker_spread():
    bursts, rate_hz = whole_bursts("sim:wifi-video?rate=44M&env=ideal&snr=30&seconds=0.11&link=telemetry")
    beacon = max(bursts, key=len)
    assert len(beacon) / rate_hz > 1.4e-3
    pattern = np.repeat([1, -1, 1, 1, -1, 1, 1, 1, -1, -1, -1], 4)
    despread = (
        np.abs(np.correlate(centred(beacon, rate_hz), pattern))[: 44 * 1000].reshape(-1, 44).mean(axis=0)
    )
    assert despread.max() / np.median(despread) > 8


def test_analogue_video_repeats_with_its_lines():
    samples = iq("sim:analog-fm?rate=40M&env=ideal&snr=40&seconds=0.01")
    hz = np.angle(samples[1:] * samples[:-1].conj()).reshape(-1)[:399_980].reshape(-1, 20).mean(axis=1)
    lag = max(range(60, 200), key=lambda lag: repetition(hz - hz.mean(), lag))
    assert lag / 2 == pytest.approx(63.8, abs=0.6)


def loud_spans(samples, rate_hz, smooth_s, share):
    power = ndimage.uniform_filter1d(np.abs(samples) ** 2, round(smooth_s * rate_hz))
    labels, _ = ndimage.label(power > share * np.percentile(power, 90))
    return [span for (span,) in ndimage.find_objects(labels)]


def describe_droneid(samples):
    """Length, width, the lag at which the prefix repeats and how strongly, at 50 MS/s."""
    spans = [
        span for span in loud_spans(samples, 50e6, 4e-6, 0.15) if 25_000 < span.stop - span.start < 40_000
    ]
    burst = samples[spans[0]]
    lag = max(range(3200, 3450), key=lambda lag: repetition(burst, lag))
    low_hz, high_hz = occupied_hz(burst, 50e6, share=0.98)
    return len(burst) / 50, (high_hz - low_hz) / 1e6, lag, repetition(burst, lag)


def test_droneid_matches_a_real_one(real):
    recorded = describe_droneid(np.fromfile(real / "drone" / "mavic_air_2", np.complex64))
    location = "sim:air-2s?rate=50M&link=telemetry&env=ideal&snr=30&state=arming"
    source = open_scene(location + "&seconds=60")
    (voice,) = [voice for voice in source.scene.voices if voice.train.aside]
    source.scene.voices[:] = [voice]
    sent = [voice.bursts(epoch) for epoch in range(3)]
    start_s, center_hz = next(
        (b.start_s[0], b.center_hz[0]) for b in sent if len(b.start_s) and b.start_s[0] > 0
    )
    source.tune(center_hz + 5e6)
    block = next(block for block in source.blocks(5_000_000) if block.start + 5_000_000 > start_s * 50e6)
    at = round(start_s * 50e6) - block.start
    samples = block.samples[max(0, at - 5000) : at + 40_000].astype(np.float32).view(np.complex64)[:, 0]
    simulated = describe_droneid(samples)
    assert simulated[:3] == pytest.approx(recorded[:3], rel=0.02)
    assert simulated[3] == pytest.approx(recorded[3], abs=0.02)


def describe_wifi(samples):
    """Width, the prefix's lag and strength, the depth of the null at DC, and peak over mean power."""
    lag = max(range(40, 100), key=lambda lag: repetition(samples, lag))
    hz, power = psd(samples, 20e6, 256)
    null_db = db(power[hz == 0][0] / np.median(power[np.abs(hz) < 2e6]))
    # The recording's receiver droops by 15 dB, so the width is taken between the steepest edges.
    step_db = db(power[4:] / power[:-4])
    width_hz = hz[160 + step_db[160:].argmin()] - hz[step_db[:96].argmax()]
    peak_db = db(np.percentile(np.abs(samples) ** 2, 99) / np.mean(np.abs(samples) ** 2))
    return width_hz / 1e6, lag, repetition(samples, lag), null_db, peak_db


def test_wifi_matches_real_packets(real):
    pairs = np.fromfile(real / "wifi" / "dot11n_6.5mbps.dat", np.int16).astype(np.float32)
    samples = pairs.view(np.complex64)
    recorded = describe_wifi(np.concatenate([samples[span] for span in loud_spans(samples, 20e6, 4e-6, 0.2)]))
    for seed in range(20):
        location = f"sim:wifi?seed={seed}&env=ideal&snr=30&seconds=0.2"
        source = open_scene(location)
        voices = [v for v in source.scene.voices if v.train.wave.width_mhz == 17.81 and not v.replies]
        if voices:
            break
    source.scene.voices[:] = voices[:1]
    source.tune(voices[0].schedule.channels_hz[0])
    samples = next(source.blocks(4_000_000)).samples.astype(np.float32).view(np.complex64)[:, 0]
    power = ndimage.uniform_filter1d(np.abs(samples) ** 2, 80)
    simulated = describe_wifi(samples[power > 0.2 * power.max()])
    for ours, theirs, tolerance in zip(simulated, recorded, (0.4, 0, 0.06, 4, 1), strict=True):
        assert ours == pytest.approx(theirs, abs=tolerance)
