"""LibreTranslate's API, and the page."""

import asyncio
import ipaddress
import json
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Executor
from itertools import islice
from typing import Any, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from csmt.decoding.explanation import explain
from csmt.drawing import tag
from csmt.errors import CsmtError
from csmt.server.batching import Batcher
from csmt.server.languages import AUTO, Languages, Pair
from csmt.server.page import MAX_CHARACTERS, POLICY, page
from csmt.text.markup import split_lines

Result = TypeVar("Result")

MAX_ALTERNATIVES = 20

_HEADERS = {"Content-Security-Policy": POLICY, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}


def make_app(
    languages: Languages, pool: Executor, threads: int, max_bytes: int, host_names: Collection[str]
) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if not _is_ours(request, host_names):
                raise web.HTTPForbidden(text="this server does not answer to that name; see csmt serve --allow-host")
            response = await handler(request)
        except CsmtError as error:
            response = web.json_response({"error": str(error).replace("<lines>", "q", 1)}, status=400)
        except web.HTTPError as error:
            response = web.json_response({"error": error.text}, status=error.status)
        response.headers.update(_HEADERS)
        return response

    service = Service(languages, pool, threads)
    app = web.Application(middlewares=[guard], client_max_size=max_bytes)
    app.add_routes(
        [
            web.get("/", service.show),
            web.get("/languages", service.list_languages),
            web.post("/languages", service.list_languages),
            web.post("/detect", service.detect),
            web.post("/translate", service.translate),
        ]
    )
    return app


def _is_ours(request: web.Request, host_names: Collection[str]) -> bool:
    """A website can point a name of its own at this machine, to read our answers. With an address it cannot."""
    try:
        host = request.url.host or ""
        return host in host_names or bool(ipaddress.ip_address(host))
    except ValueError:
        return False


class Service:
    def __init__(self, languages: Languages, pool: Executor, threads: int) -> None:
        self._languages, self._pool = languages, pool
        self._batchers = {pair: Batcher(each, pool, threads) for pair, each in languages.translators.items()}

    async def list_languages(self, _: web.Request) -> web.Response:
        return web.json_response(self._languages.listing())

    async def detect(self, request: web.Request) -> web.Response:
        text = _text((await _fields(request)).get("q"), "q")
        return web.json_response(await self._on_thread(self._languages.detect, text))

    async def translate(self, request: web.Request) -> web.Response:
        fields = await _fields(request)
        is_list = isinstance(fields.get("q"), list)
        texts = [_text(text, "q") for text in (fields["q"] if is_list else [fields.get("q")])]
        source, target = (_text(fields.get(name), name) for name in ("source", "target"))
        n_alternatives = _n_alternatives(fields.get("alternatives") or 0)

        answers: dict[str, list[Any]] = {}
        if source == AUTO:
            detected = (await self._on_thread(self._languages.detect, " ".join(texts), target))[0]
            source, answers["detectedLanguage"] = detected["language"], [detected] * len(texts)
        pair = self._languages.pair(source, target)
        formats = ["text", *["html"] * self._languages.translators[pair].model.description.text.protect]
        if (fields.get("format") or "text") not in formats:
            raise CsmtError(f"with this model, format must be {' or '.join(formats)}")
        split = [split_lines(text) if "html" in formats else text.split("\n") for text in texts]
        translated = iter(await self._batchers[pair].translate([line for lines in split for line in lines]))
        bests = answers["translatedText"] = ["\n".join(islice(translated, len(lines))) for lines in split]
        if n_alternatives:
            answers["alternatives"] = [
                await self._on_thread(self._alternatives, pair, lines, best, n_alternatives)
                for lines, best in zip(split, bests, strict=True)
            ]
        return web.json_response(answers if is_list else {name: values[0] for name, values in answers.items()})

    async def show(self, request: web.Request) -> web.Response:
        translators = self._languages.translators
        pair, text, status = next(iter(translators)), request.query.get("q", ""), 200
        try:
            if "pair" in request.query:
                pair = self._languages.pair(*request.query["pair"].partition("-")[::2])
            if len(text) > MAX_CHARACTERS:
                raise CsmtError(f"this page explains up to {MAX_CHARACTERS:,} characters")
            result = await self._on_thread(lambda: [explain(translators[pair], text).element()] if text.strip() else [])
        except CsmtError as error:
            result, status = [tag("p", str(error), role="alert")], 400
        return web.Response(text=page(translators, pair, text, result), status=status, content_type="text/html")

    def _alternatives(self, pair: Pair, lines: list[str], best: str, n: int) -> list[str]:
        lists = self._languages.translators[pair].n_best_batch(lines, n + 1)
        texts = ("\n".join(found[min(rank, len(found) - 1)].text for found in lists) for rank in range(n + 1))
        return [text for text in dict.fromkeys(texts) if text != best][:n]

    async def _on_thread(self, function: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._pool, function, *arguments)


async def _fields(request: web.Request) -> Mapping[str, Any]:
    try:
        fields = (
            json.loads(await request.read()) if request.content_type == "application/json" else await request.post()
        )
    except (ValueError, LookupError, RecursionError, ConnectionError, web.RequestPayloadError):
        fields = None
    if not isinstance(fields, Mapping):
        raise CsmtError("expected a JSON object or a form, in UTF-8")
    return fields


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise CsmtError(f"Invalid request: missing {name} parameter" if value is None else f"{name} must be text")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise CsmtError(f"{name} is not valid Unicode") from None
    return value


def _n_alternatives(value: Any) -> int:
    if str(value) not in map(str, range(MAX_ALTERNATIVES + 1)):
        raise CsmtError(f"alternatives must be from 0 to {MAX_ALTERNATIVES}")
    return int(value)
