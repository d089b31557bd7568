"""Runs Python that uses the services' real clients, and that can reach only the loopback."""

import os
import subprocess
import sys
import textwrap

from loopback import TOKEN

PRELUDE = """
import os, sys, time

def only_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        os._exit(99)
    if event == "socket.connect" and arguments[1][0] != "127.0.0.1":
        os._exit(99)

sys.addaudithook(only_loopback)
real_sleep = time.sleep
time.sleep = lambda seconds: real_sleep(seconds / 200)  # The waits between tries.

from kagglesdk import kaggle_env
for name in kaggle_env._env_to_endpoint:
    kaggle_env._env_to_endpoint[name] = os.environ["HF_ENDPOINT"]
"""


def run_python(code, server, home, *words, **variables):
    environment = {
        "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "HF_ENDPOINT": server.url,
        "HF_TOKEN": TOKEN,
        "HF_HUB_DISABLE_XET": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_XET_TELEMETRY_ENABLED": "0",
        "HF_XET_CLIENT_RETRY_BASE_DELAY": "1ms",
        "HF_XET_CLIENT_RETRY_MAX_ATTEMPTS": "1",
        "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        "KAGGLE_API_TOKEN": TOKEN,
        **{name: value for name, value in os.environ.items() if name.endswith("_NUM_THREADS")},
        **variables,
    }
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code), *map(str, words)]
    result = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True)
    assert result.returncode != 99, "it tried to leave this machine"
    return result


def publish(server, home, *words, fails=False, **variables):
    """The command's output, which must give away nothing whatever happens."""
    code = "from terraprep.cli.main import main; main()"
    result = run_python(code, server, home, "publish", *words, **variables)
    output = result.stdout + result.stderr
    assert (result.returncode != 0) == fails, output
    for secret in (TOKEN, "signed-secret", str(home.parent.parent), "Traceback"):
        assert secret not in output
    return output
