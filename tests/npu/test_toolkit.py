import pytest

from lumen_rf.errors import LumenError
from lumen_rf.npu.toolkit import install_toolkit, is_installed, toolkit_folder, toolkit_python


def test_export_without_the_toolkit_names_the_command_that_installs_it(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("LUMEN_RF_TOOLKIT", str(tmp_path))
    done = cli("export", "starter", "--target", "rk3582", "-o", tmp_path / "a.rknn", status=2)
    assert "lumen-rf export --install-toolkit" in done.stderr


def test_installing_again_keeps_the_environment(cli, toolkit):
    made = toolkit_python().lstat().st_mtime_ns
    assert cli("export", "--install-toolkit").stdout.strip() == str(toolkit_folder())
    assert toolkit_python().lstat().st_mtime_ns == made


def test_a_failed_installation_does_not_count_as_one(tmp_path, monkeypatch):
    monkeypatch.setenv("LUMEN_RF_TOOLKIT", str(tmp_path / "file"))
    (tmp_path / "file").touch()
    with pytest.raises(LumenError, match="could not be installed"):
        install_toolkit()
    assert not is_installed()
