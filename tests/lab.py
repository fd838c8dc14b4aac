"""A real JupyterLab on loopback, with settings of its own, for browser tests."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager

FLAGS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=",
    "--LanguageServerManager.autodetect=False",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]


@contextmanager
def jupyterlab(folder):
    """Serve `folder`, and give a function from a notebook's name to its address."""
    token, home = secrets.token_hex(8), folder / ".jupyter"
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = {**os.environ, **dict.fromkeys(places, str(home)), "JUPYTER_TOKEN": token}
    settings = home / "lab" / "user-settings" / "@jupyterlab" / "apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    with (folder / "lab.log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", *FLAGS]
        server = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 300
        while not (found := [f for f in home.glob("jpserver-*.json") if f.stat().st_size]):
            assert server.poll() is None, (folder / "lab.log").read_text()
            assert time.monotonic() < deadline, "JupyterLab did not start."
            time.sleep(0.2)
        port = json.loads(found[0].read_text())["port"]
        yield lambda name: f"http://127.0.0.1:{port}/lab/tree/{name}?token={token}"
    finally:
        server.terminate()
        server.wait()
