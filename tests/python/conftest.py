import os

import pytest
import toy_book

from kernel_workbook.book import Book


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.delenv("KWB_BUILD_DIR", raising=False)
    return toy_book.make(tmp_path / "toy book")


@pytest.fixture
def toy_gpu(tmp_path, monkeypatch):
    """An nvidia-smi that lists a card."""
    toy_book.write_program(tmp_path / "bin" / "nvidia-smi", "echo 'GPU 0: Tesla T4'")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(scope="session")
def built_book():
    """The real workbook, with its programs."""
    book = Book.find()
    if not all(chapter.program.exists() for chapter in book.chapters):
        pytest.skip("the programs are not built")
    return book
