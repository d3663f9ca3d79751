import os
from types import SimpleNamespace

import numpy as np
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


@pytest.fixture(params=["numpy", "torch-cpu", "torch-cuda", "cupy"])
def xp(request):
    """Converts from NumPy and back; the way back asserts that a result is of the input's kind."""
    library, _, device = request.param.partition("-")
    if library == "torch":
        from samples import torch_on

        torch = torch_on(device)
        put, get = (lambda a: torch.from_numpy(a).to(device)), (lambda a: a.detach().cpu().numpy())
    elif library == "cupy":
        cupy = pytest.importorskip("cupy")
        put, get = cupy.asarray, cupy.asnumpy
    else:
        put = get = np.asarray
    like = put(np.zeros(1))

    def checked_get(result):
        assert type(result) is type(like)
        assert str(getattr(result, "device", "")) == str(getattr(like, "device", ""))
        return get(result)

    return SimpleNamespace(put=put, get=checked_get)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """Each that PyTorch has here."""
    from samples import torch_on

    torch_on(request.param)
    return request.param
