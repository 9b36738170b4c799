import json

import numpy as np
import pytest

from lumen_rf.inspection import audit, inspect
from lumen_rf.inspection.text import show
from tests.sources.recordings import write_file, write_sigmf

RATE_HZ = 250_000


def signal(seed, burst_at_s=0.05, noise=30, level=3000, seconds=0.4):
    pairs = np.random.default_rng(seed).normal(0, noise, (round(seconds * RATE_HZ), 2))
    if burst_at_s is not None:
        first = round(burst_at_s * RATE_HZ)
        pairs[first : first + 5000] += level * np.exp(0.9j * np.arange(5000)).view(float).reshape(-1, 2)
    return pairs.clip(-32768, 32767).astype("<i2")


def write(base, pairs, center_hz=2.44e9, gain_db=30, **fields):
    fields = {"sample_rate": RATE_HZ, "lumen:gain_db": gain_db, **fields}
    return str(write_sigmf(base, pairs, [{"sample_start": 0, "frequency": center_hz}], **fields))


@pytest.fixture
def data(tmp_path):
    """A sound data set."""
    for number in range(3):
        write(tmp_path / f"background/{number}", signal(number, None))
        write(tmp_path / f"mini/{number}", signal(10 + number))
    return tmp_path


def faults(folder):
    return {finding.kind: finding.files or finding.labels for finding in inspect(folder).findings}


def test_a_sound_set_is_counted_and_has_no_faults(data, capsys):
    write(data / "mini/3", signal(20), **{"lumen:session": "tue"})
    write(data / "mini/4", signal(21), **{"lumen:session": "tue"})
    report = inspect(data)
    assert [(c.label, c.recordings, c.sessions, c.duration_s, c.active) for c in report.classes] == [
        ("background", 3, 3, 1.2, 0),
        ("mini", 5, 4, 2.0, 0.25),
    ]
    show(report)
    assert "No faults found" in capsys.readouterr().out


def test_silent_and_clipped_recordings_are_named(data):
    silent = [
        write(data / "background/dead", signal(20, None, noise=0)),
        write(data / "mini/off", signal(21, None)),
    ]
    clipped = write(data / "mini/loud", signal(22, level=60_000))
    assert faults(data) == {"silent": silent, "clipping": [clipped]}


def test_a_copy_in_another_format_and_cut_elsewhere_is_a_duplicate(data):
    copy = write(data / "mini/copy", signal(10)[3000:].astype("<f4") / 32768, datatype="cf32_le")
    assert faults(data) == {"duplicate": [str(data / "mini/0.sigmf-meta"), copy]}
    assert inspect(data).classes[1].sessions == 3


def test_mixed_rates_few_sessions_and_no_background_are_reported(tmp_path):
    slow = write(tmp_path / "a/0", signal(0))
    write(tmp_path / "a/1", signal(1, noise=42), sample_rate=2 * RATE_HZ)
    write(tmp_path / "b/0", signal(2, noise=42), sample_rate=2 * RATE_HZ)
    expected = {"mixed_rates": [slow], "single_session": ["b"], "two_sessions": ["a"], "no_background": []}
    assert faults(tmp_path) == expected


@pytest.mark.parametrize(
    ("kind", "noise", "fields"),
    [
        ("gain_giveaway", 30, {"gain_db": 50}),
        ("center_giveaway", 30, {"center_hz": 5.8e9}),
        ("noise_giveaway", 90, {}),
    ],
)
def test_a_class_that_the_receivers_settings_give_away_is_named(data, kind, noise, fields):
    for number in range(3):
        write(data / f"avata/{number}", signal(20 + number, noise=noise), **fields)
    assert faults(data) == {kind: ["avata"]}


def test_gains_that_differ_but_interleave_give_nothing_away(data):
    for number, gain_db in enumerate((25, 35, 45)):
        write(data / f"avata/{number}", signal(20 + number), gain_db=gain_db)
    assert faults(data) == {}


def test_a_large_set_is_sampled_but_a_late_signal_is_not_called_silent(data, monkeypatch):
    monkeypatch.setattr(audit, "BUDGET_SAMPLES", 1)
    write(data / "mini/late", signal(20, burst_at_s=0.85, seconds=2))
    report = inspect(data)
    assert (report.duration_s, report.measured_s, report.findings) == (4.4, 2.7, [])


def test_a_simulated_set_is_audited_and_marked():
    (only,) = inspect("sim:background?sessions=3&seconds=0.1").classes
    assert (only.label, only.sessions, only.simulated) == ("background", 3, True)


def test_a_bad_file_is_reported_after_the_rest_with_status_2(data, cli):
    write_file(data / "mini/what.dat")
    done = cli("inspect", data, "--json", status=2)
    assert json.loads(done.stdout)["recordings"] == 6
    assert "what.dat: the sample type is not known" in done.stderr
