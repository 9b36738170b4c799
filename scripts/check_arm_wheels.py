"""Fails unless the base install and the npu extra resolve to wheels alone on a 64-bit ARM board.

    python scripts/check_arm_wheels.py

It installs nothing. The board is taken to run Debian 12, as the vendors' images do.
"""

import json
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

PYTHON, GLIBC_MINOR = "3.11", 36
PLATFORMS = ["manylinux2014_aarch64", *(f"manylinux_2_{n}_aarch64" for n in range(17, GLIBC_MINOR + 1))]


def main() -> None:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    # pip would judge a marker by this machine, and so leave out what only the board needs.
    wanted = [
        each.partition(";")[0] for each in project["dependencies"] + project["optional-dependencies"]["npu"]
    ]
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--dry-run", "--ignore-installed"]
        command += ["--only-binary=:all:", f"--python-version={PYTHON}", f"--target={folder}"]
        command += [f"--report={report}", *(f"--platform={each}" for each in PLATFORMS), *wanted]
        if subprocess.run(command).returncode:
            sys.exit("The base install does not resolve to wheels for aarch64.")
        chosen = [each["metadata"] for each in json.loads(report.read_text())["install"]]
    print("Wheels for aarch64:", ", ".join(sorted(f"{each['name']} {each['version']}" for each in chosen)))


if __name__ == "__main__":
    main()
