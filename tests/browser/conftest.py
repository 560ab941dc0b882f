import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.claude import ClaudeSession
from tests.support.dashboard import dashboard_of
from tests.support.store import sync
from tests.support.terminals import stand_ins

# How this machine reaches its registry, taken before the tests empty the environment.
NETWORK = {
    name: value
    for name, value in os.environ.items()
    if re.fullmatch(r"(?i)npm_config_.*|node_extra_ca_certs|ssl_cert_.*|(https?|no)_proxy", name)
}


@pytest.fixture(scope="session")
def fetched_xterm(tmp_path_factory):
    home = tmp_path_factory.mktemp("xterm")
    command = [Path(sys.executable).with_name("beacon"), "terminal", "setup"]
    environment = NETWORK | {"HOME": str(home), "PATH": os.environ["PATH"]}
    subprocess.run(command, env=environment, check=True)
    return home / ".beacon/endpoint/xterm"


@pytest.fixture
def with_terminals(home, fetched_xterm):
    ClaudeSession(home, "the-source", cwd=home.path).prompt("Round the cart.").reply().save()
    sync()
    shutil.copytree(fetched_xterm, home.beacon_folder / "xterm")


@pytest.fixture
def agents(home):
    return stand_ins(home)


@pytest.fixture
def site(home, agents):
    with dashboard_of(home, agents) as running:
        yield running


@pytest.fixture
def errors():
    found = []
    yield found
    assert found == []


@pytest.fixture
def page(site, errors):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    assert program, "put Chromium on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, env=dict(os.environ))
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
        opened = context.new_page()
        opened.on("console", lambda line: line.type == "error" and errors.append(line.text))
        opened.on("pageerror", errors.append)
        opened.goto(site.link)
        expect.set_options(timeout=20_000)
        yield opened
