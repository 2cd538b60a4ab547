import asyncio
import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, urlopen

import pytest
from libretranslatepy import LibreTranslateAPI
from pipeline.corpus import BOOK, UNSEEN

from csmt.errors import CsmtError
from csmt.server.batching import Batcher

TR_EN = {"source": "tr", "target": "en"}


@pytest.fixture(scope="module")
def url(translators):
    models = [translators[code].model.folder for code in ("tr", "ar")]
    options = ["--port", "0", "--threads", "2", "--max-bytes", "5000", "--allow-host", "Proxy.test"]
    command = [sys.executable, "-P", "-m", "csmt", "serve", *models, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        try:
            address = server.stderr.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            yield address
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.communicate(timeout=30)[1], server.returncode) == ("", 0)


def ask(url, body=None, **headers):
    data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    try:
        response = urlopen(Request(url, data, {"Content-Type": "application/json", **headers}), timeout=60)
    except HTTPError as error:
        response = error
    with response:
        text = response.read().decode()
    return response.status, json.loads(text) if "json" in response.headers["Content-Type"] else text


def test_a_client_library_lists_detects_and_translates(url, translators):
    client = LibreTranslateAPI(url)
    assert client.languages() == [
        {"code": "ar", "name": "Arabic", "targets": ["en"]},
        {"code": "en", "name": "English", "targets": []},
        {"code": "tr", "name": "Turkish", "targets": ["en"]},
    ]
    for code in ("tr", "ar"):
        for line in UNSEEN[code]:
            assert client.detect(line)[0]["language"] == code
            expected = translators[code].translate(line).text
            assert client.translate(line, code, "en") == client.translate(line, "auto", "en") == expected


def test_lists_lines_and_alternatives(url, translators):
    one, two = (translators["tr"].translate(line).text for line in UNSEEN["tr"][:2])
    texts = ["{}\n\n{}\n".format(*UNSEEN["tr"]), "", UNSEEN["tr"][1]]
    status, answer = ask(url + "translate", {"q": texts, "source": "auto", "target": "en-GB", "alternatives": 2})
    assert (status, answer["translatedText"]) == (200, [f"{one}\n\n{two}\n", "", two])
    assert [each["language"] for each in answer["detectedLanguage"]] == ["tr"] * 3
    assert answer["alternatives"][1:] == [[], [each.text for each in translators["tr"].n_best(texts[2], 3)[1:]]]
    assert ask(url + "translate", {"q": [], **TR_EN}) == (200, {"translatedText": []})


def test_32_clients_each_get_their_own_answers(url, translators):
    with ThreadPoolExecutor(32) as clients:
        answers = list(clients.map(lambda line: LibreTranslateAPI(url).translate(line, "tr", "en"), BOOK["tr"]))
    assert answers == [each.text for each in translators["tr"].translate_batch(BOOK["tr"])]


def test_requests_share_a_batch_and_a_bad_one_fails_alone():
    batches = []

    def translate_batch(lines):
        batches.append(lines)
        if "bad" in lines:
            raise CsmtError("bad")
        return [SimpleNamespace(text=line.upper()) for line in lines]

    async def together(*requests):
        with ThreadPoolExecutor(1) as pool:
            batcher = Batcher(SimpleNamespace(translate_batch=translate_batch), pool, 1)
            return await asyncio.gather(*map(batcher.translate, requests), return_exceptions=True)

    assert asyncio.run(together(["a", "b"], [], ["c"])) == [["A", "B"], [], ["C"]] and batches == [["a", "b", "c"]]
    first, failure, last = asyncio.run(together(["a"], ["bad"], ["c"]))
    assert (first, type(failure), last) == (["A"], CsmtError, ["C"])


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (TR_EN, 400, "missing q"),
        ({"q": "su"}, 400, "missing source"),
        ({"q": [1], **TR_EN}, 400, "q must be text"),
        ({"q": "\ud800", **TR_EN}, 400, "Unicode"),
        ({"q": "su", "source": "fr", "target": "en"}, 400, "has tr to en, ar to en"),
        ({"q": "su", "source": "auto", "target": "fr"}, 400, "not supported"),
        ({"q": "su", "alternatives": -1, **TR_EN}, 400, "alternatives"),
        ({"q": "su", "format": "pdf", **TR_EN}, 400, "format"),
        ({"q": "su " * 2000, **TR_EN}, 413, "5000"),
        (b"{", 400, "JSON"),
        (b"[]", 400, "JSON"),
        (b'{"q": "\xfd"}', 400, "UTF-8"),
        (b"[" * 4000, 400, "JSON"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_request_gets_its_cause(url, body, status, cause):
    found, answer = ask(url + "translate", body)
    assert found == status and cause in answer["error"]


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("proxy.test", 200), ("other.test", 403), ("localhost.other.test", 403)],
)
def test_only_its_own_names_are_answered(url, host, status):
    assert ask(url + "languages", Host=host)[0] == status


def test_the_page_explains_and_keeps_text_as_text(url, translators):
    text = 'su "><img src=x> </text></svg><script>1</script> &amp;'
    tags, data, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: tags.append((name, dict(attributes)))
    parser.handle_data = data.append
    parser.feed(ask(url + "?" + urlencode({"pair": "tr-en", "q": text}))[1])
    assert "svg" in dict(tags) and not {"img", "script"} & set(dict(tags))
    assert dict(tags)["input"]["value"] == text and translators["tr"].translate(text).text in data
    assert [ask(url + query)[0] for query in ("", "?pair=fr", "?q=" + "%D8%A7" * 1001)] == [200, 400, 400]


def test_what_cannot_be_served_is_one_line(url, translators, run):
    model = translators["tr"].model.folder
    assert "cannot listen" in run("csmt", "serve", model, "--port", urlsplit(url).port, fails=True).stderr
    assert "a second model" in run("csmt", "serve", model, model, "--port", 0, fails=True).stderr
