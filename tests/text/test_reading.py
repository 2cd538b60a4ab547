import bz2
import gzip
import lzma

import pytest

from csmt.errors import CsmtError
from csmt.text.reading import Text, numbered_lines, read_text, require_parallel, require_sentences


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("ev\r\nsu\r\n", [["ev"], ["su"]]),
        ("ev\nsu", [["ev"], ["su"]]),
        ("\ufeffbu ev\n", [["bu", "ev"]]),
        ("ev\n\n \t\nsu\n", [["ev"], [], [], ["su"]]),
        ("\n", [[]]),
        ("", []),
        *((f"büyük{space}ev\n", [["büyük", "ev"]]) for space in "\r\u2028\u2029\x85\xa0\u202f\f"),
    ],
)
def test_only_a_line_feed_ends_a_line(tmp_path, content, words):
    (tmp_path / "a").write_bytes(content.encode())
    assert [line.split() for line in read_text(tmp_path / "a").lines] == words


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("xz", lzma), ("bz2", bz2)])
def test_compressed_files_whole_and_cut_off(tmp_path, suffix, module):
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(packed := module.compress("çay\nsu\n".encode()))
    assert read_text(path).lines == ["çay", "su"]
    for damaged in (packed[:-9], b"plain text, wrongly named\n"):
        path.write_bytes(damaged)
        with pytest.raises(CsmtError, match=f"a.{suffix}: "):
            read_text(path)


def test_lines_before_a_fault_arrive_numbered_across_blocks(tmp_path):
    lines = [f"çağ {number}" for number in range(1, 200_000)]
    (tmp_path / "a").write_bytes("\n".join(lines).encode() + b"\nkap\xfd\n")
    seen = []
    with pytest.raises(CsmtError, match=r"a:200000: not UTF-8 text \(byte 0xFD\)"):
        seen.extend(numbered_lines(tmp_path / "a"))
    assert seen == list(enumerate(lines, 1))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_refused(tmp_path, encoding):
    (tmp_path / "a").write_bytes("ev\nsu\n".encode(encoding))
    with pytest.raises(CsmtError, match="a:1: not UTF-8"):
        read_text(tmp_path / "a")


def test_messages(tmp_path):
    with pytest.raises(CsmtError, match="absent: No such file"):
        read_text(tmp_path / "absent")
    with pytest.raises(CsmtError, match="<lines>:2: expected a string, found NoneType"):
        read_text(["ev", None])
    with pytest.raises(CsmtError, match="a:1: no sentences"):
        require_sentences(Text("a", ["", " "]))
    with pytest.raises(CsmtError, match=r"b:3: line missing \(a has 3 lines, b has 2\)"):
        require_parallel([Text("a", ["x"] * 3), Text("b", ["x"] * 2)])
