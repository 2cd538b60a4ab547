"""Compare csmt serve, asked for one line at a time by many clients, with translating the same lines as a batch.

example:
  python tools/benchmark_serving.py model test.tr --clients 32
"""

import argparse
import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from typing import Any

import csmt
from csmt.text.reading import read_text

REQUEST = (
    b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
)


async def ask_all(port: int, lines: list[str], n_clients: int, languages: dict[str, str]) -> dict[int, str]:
    waiting, answers = enumerate(lines), {}

    async def client() -> None:
        """Bare HTTP, since a client library would cost more than the server does, on the same cores."""
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for at, line in waiting:
            body = json.dumps({"q": line, **languages}).encode()
            writer.write(REQUEST % (len(body), body))
            length = (await reader.readuntil(b"\r\n\r\n")).partition(b"Content-Length:")[2].split()[0]
            answers[at] = json.loads(await reader.readexactly(int(length))).get("translatedText")
        writer.close()

    await asyncio.gather(*(client() for _ in range(n_clients)))
    return answers


def cpu_seconds(process: int) -> float:
    with open(f"/proc/{process}/stat") as status:
        return sum(map(int, status.read().rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("text")
    parser.add_argument("--clients", type=int, default=32)
    arguments = parser.parse_args()
    lines, translator = read_text(arguments.text).lines, csmt.Translator(arguments.model)
    settings = translator.model.description.text
    languages = {"source": settings.source_lang, "target": settings.target_lang}

    def report(name: str, start: float, cpu: float) -> None:
        elapsed = time.perf_counter() - start
        print(f"{name}: {len(lines) / elapsed:,.0f} lines a second, {len(lines) / cpu:,.0f} a CPU second")

    start, cpu = time.perf_counter(), time.process_time()
    expected = [each.text for each in translator.translate_batch(lines)]
    report("batch", start, time.process_time() - cpu)

    server: Any = subprocess.Popen([sys.executable, "-m", "csmt", "serve", arguments.model, "--port", "0"], stderr=-1)
    try:
        port = int(server.stderr.readline().rpartition(b":")[2].strip(b"/\n"))
        start, cpu = time.perf_counter(), cpu_seconds(server.pid)
        answers = asyncio.run(ask_all(port, lines, arguments.clients, languages))
        report("server", start, cpu_seconds(server.pid) - cpu)
    finally:
        server.send_signal(signal.SIGINT)
        server.wait()
    print(f"lost or different: {sum(answers.get(at) != text for at, text in enumerate(expected))} of {len(lines):,}")


if __name__ == "__main__":
    main()
