"""Kernels run wherever the package is installed, and say when they are being compiled."""

import logging

from numba.core import config

from genlace.numerics import jit


def test_a_kernel_runs_and_says_so_where_no_cache_can_be_written(monkeypatch, tmp_path, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setattr(config, "CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "file" / "cache"))
    for name in ("advice", "count", "due"):
        monkeypatch.setattr(jit._notes, name, getattr(type(jit._notes), name))

    def double(number):
        return 2 * number

    double.__module__ = jit.__name__
    with caplog.at_level(logging.INFO, "genlace"):
        assert jit.kernel(double)(21) == 42
    [note] = caplog.messages
    assert "Compiling" in note
    assert "NUMBA_CACHE_DIR" in note
