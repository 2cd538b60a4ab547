import signal
import subprocess
import sys

import pytest

LAUNCHES = {
    "decode": ["-c", "import sys; from csmt.cli.decode import main; sys.exit(main())"],
    "explain": ["-m", "csmt", "explain"],
}


@pytest.fixture(params=LAUNCHES)
def answering(request, translators):
    command = [sys.executable, "-P", *LAUNCHES[request.param], translators["tr"].model.folder]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1, bufsize=0) as process:
        process.stdin.write(b"su\n")
        assert process.stdout.readline()
        yield process


def test_ctrl_c_ends_quietly(answering):
    answering.send_signal(signal.SIGINT)
    assert (answering.stderr.read(), answering.wait()) == (b"", 130)


def test_a_closed_pipe_ends_quietly(answering):
    answering.stdout.close()
    answering.stdin.write(b"kahve\n")
    assert (answering.stderr.read(), answering.wait()) == (b"", 141)
