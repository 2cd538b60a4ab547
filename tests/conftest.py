import signal
import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"

# A shell starts background jobs with SIGINT ignored, which tests of Ctrl-C and their children must not inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """Public corpora and Moses' reference models, which are not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the benchmark data (../shared) is absent")
    return SHARED


@pytest.fixture(scope="session")
def run():
    """Runs `csmt` or `csmt-decode` as a user would. It must succeed, or with `fails` end in a one-line error."""

    def run(program, *arguments, stdin=b"", fails=False, **options):
        module = {"csmt": "main", "csmt-decode": "decode"}[program]
        launch = f"import sys; from csmt.cli.{module} import main; sys.exit(main())"
        command = [sys.executable, "-P", "-c", launch, *map(str, arguments)]
        data = stdin.encode() if isinstance(stdin, str) else stdin
        done = subprocess.run(command, input=data, capture_output=True, timeout=600, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode in ((1, 2) if fails else (0,)), done.stderr
        return done

    return run
