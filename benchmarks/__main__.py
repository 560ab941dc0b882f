"""Install what the chosen suites need, then run them cut off from the user's home and network."""

import os
import subprocess
import sys

from . import options
from .installs import install_beacon, install_peer
from .suites import SUITES
from .workspace import ROOT, WORK, exit_with

ISOLATED = ROOT / "tests" / "tools" / "isolated"
PEER_SETTINGS = {
    "DO_NOT_TRACK": "1",
    "AGENTSVIEW_NO_DAEMON": "1",
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
}


def main() -> int:
    arguments = sys.argv[1:]
    home = WORK / "home"
    home.mkdir(parents=True, exist_ok=True)
    can_isolate = subprocess.run([ISOLATED, home, "true"], capture_output=True).returncode == 0
    if options.parse(arguments).peers and not can_isolate:
        print(
            "Measuring Beacon alone. The peers run only with the network cut off, "
            "which needs Linux, root and iproute2."
        )
        arguments.append("--no-peers")
    chosen = options.parse(arguments)
    if chosen.home:
        # The runner has another home and working folder, so it needs the whole path.
        arguments.append(f"--home={chosen.home}")
    # The timer runs inside the wrapper, so the wrapper's cost is in no figure.
    command = [sys.executable, "-m", "benchmarks.runner", *arguments]
    if can_isolate:
        settings = [f"{name}={value}" for name, value in PEER_SETTINGS.items()]
        command = [str(ISOLATED), str(home), *settings, *command]
    install_beacon()
    if chosen.peers:
        for peer in {peer for name in chosen.suites for peer in SUITES[name].PEERS}:
            install_peer(peer)
    scrubbed = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    return subprocess.call(command, cwd=ROOT, env=scrubbed)


exit_with(main)
