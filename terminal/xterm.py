"""Installs xterm.js, which draws terminals in the browser.

npm fetches it, and only files that have the pinned hashes are kept or served.
"""

import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

from ..core import log
from ..core.errors import BeaconError, reason
from ..core.fs.files import private_folder, replace_file
from ..core.fs.layout import xterm_folder
from ..core.fs.locks import locked

VERSION = "6.0.0"
_PACKAGES = (
    f"@xterm/xterm@{VERSION}",
    "@xterm/addon-fit@0.11.0",
    "@xterm/addon-unicode-graphemes@0.4.0",
)
_SHA256 = {
    "xterm/lib/xterm.mjs": "b336ec65a086c056d4804b3d4c2347da5663d3f23c3f25be866467bd8857ad59",
    "xterm/css/xterm.css": "854a7c0fb70e8b1a083c16797ab827299fb18744f5ad34f227b48337e33293c6",
    "addon-fit/lib/addon-fit.mjs": (
        "2d87e1bddc73be9111de8beee5370c3bb7aac9c94e18e6f245f02ca741ef1769"
    ),
    "addon-unicode-graphemes/lib/addon-unicode-graphemes.mjs": (
        "8844a07489b9f23a4aa80b7e1667efe799088bfe17ec2d8d7050ba8679efbaa5"
    ),
}
HASH_OF = {Path(source).name: digest for source, digest in _SHA256.items()}
_NPM_SECONDS = 180


def folder() -> Path:
    return xterm_folder()


def verified(name: str) -> bytes | None:
    """Return the file if it has its pinned hash, so a file that has changed is never served."""
    return _read_if_hash_matches(folder() / name) if name in HASH_OF else None


def is_ready() -> bool:
    return all(map(verified, HASH_OF))


def is_outdated() -> bool:
    """Return whether xterm.js was set up, but lacks something that this version of Beacon needs."""
    return (folder() / "xterm.mjs").exists() and not is_ready()


def set_up() -> bool:
    """Install xterm.js, and return False if it was already installed."""
    with locked(private_folder(folder()) / "setup.lock", _NPM_SECONDS):
        if is_ready():
            return False
        with tempfile.TemporaryDirectory(dir=folder()) as scratch:
            with log.timed("fetching xterm.js with npm"):
                _download(scratch)
            files = {source: _read_download(Path(scratch), source) for source in _SHA256}
        for source, content in files.items():
            replace_file(folder() / Path(source).name, content)
    return True


def _read_if_hash_matches(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    return content if hashlib.sha256(content).hexdigest() == HASH_OF[path.name] else None


def _read_download(scratch: Path, source: str) -> bytes:
    if content := _read_if_hash_matches(scratch / "node_modules/@xterm" / source):
        return content
    raise BeaconError(
        f"@xterm/{source} from npm does not have the pinned hash, so nothing was installed. "
        "Check the registry that `npm config get registry` names, then try again."
    )


def _download(scratch: str) -> None:
    if not (npm := shutil.which("npm")):
        raise BeaconError(
            "npm is not on PATH, and it fetches xterm.js. "
            "Install Node.js, then run: beacon terminal setup"
        )
    options = ("--ignore-scripts", "--no-audit", "--no-fund", "--global=false", "--loglevel=error")
    try:
        done = subprocess.run(
            [npm, "install", "--prefix", scratch, *options, *_PACKAGES],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_NPM_SECONDS,
        )
        failure = done.returncode and (done.stderr.strip()[-800:] or f"exit {done.returncode}")
    except subprocess.TimeoutExpired:
        failure = f"no answer in {_NPM_SECONDS} seconds"
    except OSError as error:
        failure = reason(error)
    if failure:
        raise BeaconError(
            f"npm could not fetch xterm.js: {failure}\n"
            "Check the network and npm's settings, then run: beacon terminal setup"
        )
