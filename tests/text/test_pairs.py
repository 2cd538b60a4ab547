import csv
import gzip
import io
import lzma
import random

import pytest

from csmt.errors import CsmtError
from csmt.progress import reporting
from csmt.text.corpus import read_corpus
from csmt.text.language import Language
from csmt.text.pairs import read_pairs

TR, EN = Language("tr"), Language("en")
PAIRS = [("ev", "house"), ("soğuk su", "cold water")]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(name, content, source=TR, target=EN):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_pairs(name, source, target)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "ev\thouse\nsoğuk su\tcold water"),
        ("a.txt", "\ufeffev\thouse\t\r\n\r\n\t\t\r\nsoğuk\rsu \t cold\u00a0water\t\r\n"),
        ("a.tsv", "# my words\n\tev\thouse\n\tsoğuk su\tcold water\n"),
        ("a.csv", "ev;house\nsoğuk su;cold water\n"),
        ("a.csv", 'ev, "house"\n"soğuk\r\nsu", "cold water"\n'),
        ("a.csv", "sep=;\nev;house\nsoğuk su;cold water\n"),
        ("a.csv", "My words,,\n,,\nid,English,Türkçe,note\n1,house,ev,a noun\n2,cold water,soğuk su\n"),
        ("a.csv", "en,tr\nhouse,ev\nen,tr\ncold water,soğuk su\n"),
        ("a.tsv.gz", gzip.compress("ev\thouse\nsoğuk su\tcold water\n".encode())),
        ("A.CSV.XZ", lzma.compress("ev,house\nsoğuk su,cold water\n".encode())),
    ],
)
def test_ways_of_saving_a_table(read, name, content):
    assert read(name, content) == PAIRS


@pytest.mark.parametrize(
    "header",
    [
        "en-US;tr_TR",
        "Target;Source",
        "tgt_text;src_text",
        "İngilizce;TÜRKÇE",
        "Source (en);Target (tr)",
        "English (United States);Turkish (Turkey)",
        "Translation;Turkish sentence",
        "text_en;text_tr",
        "src_en;tgt_tr",
    ],
)
def test_a_header_gives_the_order(read, header):
    assert read("a.csv", f"{header}\nhouse;ev\ncold water;soğuk su\n") == PAIRS


@pytest.mark.parametrize("first", [("Türkçe", "Turkish"), ("kaynak", "source"), ("o", "it"), ("En iyi", "The best")])
def test_a_first_pair_is_not_taken_for_a_header(read, first):
    assert read("a.tsv", "\t".join(first) + "\nev\thouse\n") == [first, PAIRS[0]]


def test_other_languages(read):
    assert read("a.csv", "Deutsch,yo\nHaus,ilé\n", Language("yo"), Language("de")) == [("ilé", "Haus")]
    assert read("a.csv", "en-US,en-GB\ncolor,colour\n", EN, EN) == [("color", "colour")]
    assert read("a.csv", "target,source\ncolour,color\n", EN, EN) == [("color", "colour")]


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("header", [[], [("tr", "en")]])
def test_what_a_csv_writer_wrote_is_read_back(read, separator, quoting, header):
    rng = random.Random(1)
    pieces = ["ev", "su ", '"', ",", ";", "\n", "\t", "|", "'", "\\"]
    for _ in range(20):
        pairs = [["".join([*rng.choices(pieces, k=4), "a"]) for _ in range(2)] for _ in range(30)]
        csv.writer(stream := io.StringIO(), delimiter=separator, quoting=quoting).writerows([*header, *pairs])
        assert read("a.csv", stream.getvalue()) == [tuple(" ".join(c.split()) for c in pair) for pair in pairs]


@pytest.mark.parametrize(
    "pairs",
    [
        [('"Dur," dedi.', '"Stop," he said.'), *PAIRS],
        [('"Dur!"', '"Stop!"'), *PAIRS],
        [('"Dur', "Stop"), *PAIRS, ("artık", 'now"')],
    ],
)
def test_quotation_marks_in_plain_tsv_are_text(read, pairs):
    assert read("a.tsv", "".join(f"{source}\t{target}\n" for source, target in pairs)) == pairs


def tmx(body, head='<?xml version="1.0"?>'):
    return f'{head}\n<tmx version="1.4"><header srclang="en-US"/><body>\n{body}</body></tmx>'


UNITS = """<tu><note>no</note><tuv xml:lang="EN-US"><seg>house</seg></tuv><tuv lang="tur"><seg>ev</seg></tuv></tu>
<tu><tuv xml:lang="de"><seg>Tür</seg></tuv><tuv xml:lang="en"><seg>door</seg></tuv></tu>
<tu><tuv xml:lang="tr-TR"><prop type="x">no</prop><seg><bpt i="1">&lt;b></bpt>so<hi>ğuk</hi><ept i="1">&lt;/b></ept>
 su</seg></tuv><tuv xml:lang="en"><seg>cold<ph>&lt;br alt="<sub>no</sub>"></ph><![CDATA[water]]></seg></tuv></tu>"""


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "UTF-16BE", "windows-1254"])
def test_tmx(read, capsys, encoding):
    content = tmx(UNITS, f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">')
    with reporting():
        assert read("a.tmx.gz", gzip.compress(content.encode(encoding))) == PAIRS
    assert "skipped 1 units" in capsys.readouterr().err


def test_tmx_between_regions_starts_from_its_source_language(read):
    unit = '<tu><tuv xml:lang="en-GB"><seg>colour</seg></tuv><tuv xml:lang="en-US"><seg>color</seg></tuv></tu>'
    assert read("a.tmx", tmx(unit), EN, EN) == [("color", "colour")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "", "a.tsv:1: no sentences"),
        ("a.csv", "tr,en\n", "a.csv:1: no sentences"),
        ("a.tsv", "ev\thouse\nsu\n", "a.tsv:2: expected 2 cells, found 1"),
        ("a.tsv", "1\tev\thouse\n", "a.tsv:1: expected 2 cells, found 3; name the columns tr and en"),
        ("a.csv", 'tr,en\n"a\nb",c\nevet, su,yes\n', "a.csv:4: expected 2 cells, found 3"),
        ("a.csv", 'tr,en\nev,"house\nsu,water\n', "a.csv:2: bad quoting"),
        ("a.csv", "evet, su;yes\n", "a.csv:1: either ';' or ','"),
        ("a.csv", "de,fr\nHaus,maison\n", "a.csv:1: cannot tell the columns"),
        ("a.csv", "English,Mine\nhouse,ev\n", "a.csv:1: cannot tell the columns"),
        ("a.csv", "tr,en-US,en-GB\nrenk,color,colour\n", "a.csv:1: the columns 'en-US' and 'en-GB'"),
        ("a.csv", b"ev,house\nkap\xfd,door\n", "a.csv:2: not UTF-8"),
        ("a.csv", "ev,house\rsu,water\r", "a.csv:1: rows end in a carriage return"),
        ("a.xlsx", b"PK", "a.xlsx: a workbook"),
        ("a.tmx", tmx(UNITS)[:-30], "a.tmx:6: not well-formed"),
        ("a.tmx", "<html/>", "a.tmx:1: not a TMX file"),
        ("a.tmx", tmx(UNITS.split("\n")[1]), "a.tmx:1: no unit has both tr and en; the file has de, en"),
        ("a.tmx", tmx(UNITS, '<!DOCTYPE tmx [<!ENTITY a "b">]>'), "a.tmx:1: the entity &a;"),
        ("a.tmx", tmx("&nbsp;", '<!DOCTYPE tmx SYSTEM "tmx14.dtd">'), "a.tmx:3: the entity &nbsp;"),
        ("a.tmx", tmx("", '<?xml version="1.0" encoding="none"?>'), "a.tmx:1: unknown encoding"),
    ],
)
def test_faults_name_the_line(read, name, content, message):
    with pytest.raises(CsmtError) as error:
        read(name, content)
    assert str(error.value).startswith(message)


def test_several_corpora_are_joined_in_order(tmp_path):
    (tmp_path / "a.tr").write_text("kapı\n\n", encoding="utf-8")
    (tmp_path / "b.csv").write_text("en,tr\nwater,su\n")
    sides = read_corpus([tmp_path / "a.tr", ["ev"]], [["door", "x"], ["house"]], [tmp_path / "b.csv"], TR, EN)
    assert sides == (["kapı", "", "ev", "su"], ["door", "x", "house", "water"])


@pytest.mark.parametrize(
    ("sources", "targets", "message"),
    [
        ([["a", "b"], ["c"]], [["a"], ["b", "c"]], "<target>:2: line missing"),
        ([["a"], []], [["a"], []], "<source>:1: no sentences"),
        ([["a"]], [], "each source needs one target"),
        ([], [], "no training text"),
    ],
)
def test_each_corpus_is_checked_alone(sources, targets, message):
    with pytest.raises(CsmtError, match=message):
        read_corpus(sources, targets, [], TR, EN)
