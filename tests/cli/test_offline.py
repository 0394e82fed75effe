"""End-to-end checks that prediction opens no external connection. Audit hooks observe Python's sockets."""

import json
import shutil
import subprocess
import sys

import pytest

from harness.utils.paths import BUILT_IN_DIRECTORY

ALL_INTERFACES_SCRIPT = """
import sys

external_hosts = []

def block_external_hosts(event, arguments):
    if event not in ("socket.connect", "socket.getaddrinfo"):
        return
    host = arguments[1][0] if event == "socket.connect" else arguments[0]
    if host not in (None, "127.0.0.1", "localhost", "/"):
        external_hosts.append(host)
        raise OSError("blocked by the test")

sys.addaudithook(block_external_hosts)

from pathlib import Path
from harness.cli.main import main
from harness.perf.http_client import post_json
from harness.ui.app import build_demo, launch_demo

image_path = Path(sys.argv[1])
base_url = launch_demo(build_demo(), "127.0.0.1", block=False)
for task_name in ("hashtags", "tweets", "logos"):
    assert "error" not in post_json(base_url, task_name, [{"image": image_path, "caption": "Hi #space"}])[0]
for task_name in ("profiles", "faces", "audience"):
    assert main(["predict", task_name, str(image_path)]) == 0
assert main(["audit", str(image_path), "--hashtag", "space"]) == 0
assert main(["board"]) == 0
assert not external_hosts, external_hosts
"""

WHEEL_SCRIPT = """
import os
import sys

def exit_on_connection(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        os._exit(9)

sys.path.insert(0, "site-packages")
sys.addaudithook(exit_on_connection)

from harness.cli.main import main
from harness.utils.paths import BUILT_IN_DIRECTORY

assert BUILT_IN_DIRECTORY.name == "built_in"
main(sys.argv[1:])
"""


@pytest.mark.usefixtures("dlib_directory")
def test_prefetched_models_run_without_external_connections(run_cli, astronaut_path, monkeypatch):
    # The model of the lesson on bias would add a large conversion.
    monkeypatch.setattr("harness.experiments.lessons.BIASED_MODEL_NAME", "tweets")
    assert run_cli("pull", "--defaults").returncode == 0
    command = [sys.executable, "-c", ALL_INTERFACES_SCRIPT, astronaut_path]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def test_wheel_predicts_outside_checkout_without_connections(tmp_path, hashtag_model, cat_path):
    [expected] = hashtag_model.predict({"id": cat_path.name, "image": cat_path, "hashtags": "cat"})
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, BUILT_IN_DIRECTORY], check=True
    )
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site-packages", "zip")
    command = [sys.executable, "-c", WHEEL_SCRIPT, "predict", "hashtags", cat_path, "--hashtags", "cat"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path)) == expected
