"""Serve models over HTTP, with LibreTranslate's API and a page that explains translations.

examples:
  csmt serve model
  csmt serve tr-en ar-en --port 8080 --threads 4
  curl localhost:5000/translate -d source=tr -d target=en -d q=Merhaba
"""

import argparse
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

from csmt.decoding.translator import Translator
from csmt.errors import CsmtError
from csmt.parallel import thread_count
from csmt.progress import say
from csmt.server.languages import Languages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help="one for each pair of languages")
    add("--host", default="127.0.0.1", help="the address to listen on (default %(default)s: this machine only)")
    add("--port", type=int, default=5000, help="0 takes any free one (default %(default)s)")
    add("--allow-host", action="append", default=[], metavar="NAME", help="a name to answer to, besides localhost")
    add("--max-bytes", type=int, default=100_000, metavar="N", help="the largest request (default %(default)s)")
    add("--threads", type=int, default=1, metavar="N", help="how many batches to translate at once (default 1)")


def run(arguments: argparse.Namespace) -> None:
    if not find_spec("aiohttp"):
        raise CsmtError("csmt serve needs aiohttp; in csmt's source folder, run: pip install '.[serve]'")
    from aiohttp import web

    from csmt.server.app import make_app

    if arguments.max_bytes < 1:
        raise CsmtError(f"--max-bytes must be 1 or more, not {arguments.max_bytes}")
    threads, languages = thread_count(arguments.threads), Languages(map(Translator, arguments.models))
    names = {name.lower() for name in ("localhost", arguments.host, *arguments.allow_host)}
    with _listen(arguments.host, arguments.port) as listener, ThreadPoolExecutor(threads) as pool:
        host = f"[{arguments.host}]" if ":" in arguments.host else arguments.host
        pairs = ", ".join(map(" to ".join, languages.translators))
        ready = f"serving {pairs} at http://{host}:{listener.getsockname()[1]}/"
        web.run_app(
            make_app(languages, pool, threads, arguments.max_bytes, names),
            sock=listener,
            print=lambda _: say(ready),
            access_log=None,
            max_line_size=1 << 14,  # the page's longest text, percent-encoded
            shutdown_timeout=1,
        )


def _listen(host: str, port: int) -> socket.socket:
    if not host or not 0 <= port < 1 << 16:
        raise CsmtError("--host must be an address, and --port from 0 to 65535")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise CsmtError(f"cannot listen on {host}, port {port}: {cause}") from None
