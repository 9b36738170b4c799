"""Compiled loops that are kept between runs, in a copy of the package that the tests may change."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lumen_rf

CALLEE = "STEP = {}\n"
CALLER = """
from lumen_rf.callee import STEP
from lumen_rf.compiled import compiled

@compiled
def first(values):
    return values[0] + STEP
"""
CALL = """
import sys, numpy
from lumen_rf.caller import first
print(first(numpy.array([-2]).astype(sys.argv[1])), "loaded" if first.stats.cache_hits else "compiled")
"""
PAUSE_BEFORE_SAVING = """
import os, sys
def replace(*paths, replace=os.replace):
    print("saving", flush=True)
    sys.stdin.readline()
    replace(*paths)
os.replace = replace
"""


@pytest.fixture
def package(tmp_path):
    copy = tmp_path / "lumen_rf"
    shutil.copytree(Path(lumen_rf.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "callee.py").write_text(CALLEE.format(0))
    (copy / "caller.py").write_text(CALLER)
    return copy


def start(package, sample_type, script=CALL):
    return subprocess.Popen(
        [sys.executable, "-B", "-c", script, sample_type],
        cwd=package.parent,
        env=os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "kept")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def call(package, sample_type, script=CALL):
    return start(package, sample_type, script).communicate(timeout=100)[0].strip()


def test_two_sample_types_compiled_at_once_each_keep_their_own_code(package):
    racers = [start(package, each, PAUSE_BEFORE_SAVING + CALL) for each in ("int8", "uint8")]
    assert [racer.stdout.readline() for racer in racers] == ["saving\n"] * 2
    for racer in racers:
        racer.communicate(timeout=100)
    assert [call(package, "int8"), call(package, "uint8")] == ["-2 loaded", "254 loaded"]


def test_an_upgrade_that_changes_only_another_file_compiles_again_and_leaves_no_old_code(package):
    assert call(package, "int8") == "-2 compiled"
    (package / "callee.py").write_text(CALLEE.format(10))
    assert call(package, "int8") == "8 compiled"
    assert len(list(package.parent.rglob("*.nbc"))) == 1


def test_code_that_a_power_cut_left_short_is_compiled_again(package):
    call(package, "int8")
    (kept,) = package.parent.rglob("*.nbc")
    os.truncate(kept, kept.stat().st_size // 2)
    assert [call(package, "int8"), call(package, "int8")] == ["-2 compiled", "-2 loaded"]


def test_loops_run_where_their_code_cannot_be_written(package):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert call(package, "int8", no_room + CALL) == "-2 compiled"


def test_kept_code_makes_arrays_without_the_memory_that_compiling_takes(package):
    (package / "caller.py").write_text(CALLER.replace("values[0] + STEP", "values.repeat(2)"))
    script = CALL + "print('numba.cpython.printimpl' in sys.modules)"
    assert call(package, "int8", script).splitlines() == ["[-2 -2] compiled", "True"]
    assert call(package, "int8", script).splitlines() == ["[-2 -2] loaded", "False"]
