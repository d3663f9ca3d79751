import pytest

from kernel_workbook.labs import builder as builder_module
from kernel_workbook.labs import cli, student
from kernel_workbook.labs.builder import Builder


@pytest.fixture(scope="session")
def builder():
    return Builder.prepare(use_gpu=False)


@pytest.fixture
def kwb(builder, tmp_path, monkeypatch, capsys):
    """Runs a command in tmp_path, with a work folder and a secret of its own, and no GPU."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KWB_SECRET", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setattr(student, "WORK", tmp_path / "work")
    monkeypatch.setattr(builder_module.Builder, "prepare", lambda *_, **__: builder)

    def run(*arguments):
        try:
            status = cli.main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        run.out, run.err = capsys.readouterr()
        return status

    return run
