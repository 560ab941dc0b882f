"""Small and read-only mounts. Only a test with `private_mounts` may make one."""

import shutil
import subprocess
from contextlib import contextmanager


def shell(command):
    subprocess.run(command, shell=True, check=True)


@contextmanager
def small_disk(folder):
    """Holds what the folder held, and gives it back. Gives the file to fill it with."""
    kept = folder.with_name("kept")
    folder.rename(kept)
    shell(f"mkdir {folder} && mount -t tmpfs -o size=64m none {folder} && cp -a {kept}/. {folder}")
    shutil.rmtree(kept)
    try:
        yield folder / "ballast"
    finally:
        shell(f"rm -f {folder}/ballast && cp -a {folder} {kept}; umount -l {folder}")
        folder.rmdir()
        kept.rename(folder)


def filling(ballast, spare=0):
    return f"cat /dev/zero >> {ballast} 2>/dev/null; truncate -s -{spare} {ballast}"


def protecting(folder):
    """The mount is made read-only elsewhere first. In place, that fails if a file is opened."""
    return (
        f"aside=$(mktemp -d) && mount --bind {folder} $aside && mount -o remount,bind,ro $aside"
        f" && mount --bind $aside {folder} && umount $aside && rmdir $aside"
    )


def assert_it_said_why(run, *causes):
    assert run.code in (0, 1), run.errors
    assert run.errors or not run.code
    for line in run.errors.splitlines():
        assert any(cause in line for cause in causes), line
