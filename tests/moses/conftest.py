import io
import sys

import pytest

from csmt.cli.decode import main


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CSMT_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("CSMT_CACHE_GB", raising=False)
    return tmp_path / "cache" / "moses"


@pytest.fixture
def decode(tmp_path, monkeypatch):
    """Runs `csmt-decode -f` in this process. Returns its output or, with `fails`, its last message."""

    def decode(ini, text, *flags, fails=False):
        (tmp_path / "input").write_text(text, encoding="utf-8")
        out, err = io.StringIO(), io.StringIO()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", out)
            patch.setattr(sys, "stderr", err)
            status = main(["-f", str(ini), "-i", str(tmp_path / "input"), *map(str, flags)])
        decode.out, decode.err = out.getvalue(), err.getvalue()
        assert status == int(fails), decode.err
        return decode.err.splitlines()[-1] if fails else decode.out

    return decode
