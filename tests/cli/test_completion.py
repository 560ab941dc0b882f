"""Tab completion, as the shells ask for it."""

import shutil
import subprocess
from contextlib import closing

import pexpect
import pytest

SHELLS = {
    "bash": ("bash --norc -i", 'eval "$(_BEACON_COMPLETE=bash_source beacon)"'),
    "zsh": (
        "zsh -f -i",
        'autoload -U compinit; compinit -u -D; eval "$(_BEACON_COMPLETE=zsh_source beacon)"',
    ),
    "fish": ("fish --no-config -i", "_BEACON_COMPLETE=fish_source beacon | source"),
}


def offered(home, line):
    asking = {"COMP_WORDS": f"beacon {line}", "COMP_CWORD": str(line.count(" ") + 1)}
    done = home.run(env={"_BEACON_COMPLETE": "bash_complete", **asking})
    assert done.stderr == ""
    return [item.partition(",")[2] for item in done.stdout.split()]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("han", ["handoff"]),
        ("handoff li", ["lineage", "link", "list"]),
        ("endpoint cl", ["claude", "cline"]),
        ("endpoint codex sync --wa", ["--watch"]),
        ("endpoint install --harness a", ["all", "auto"]),
        ("endpoint schedule install --harness cod", ["codex"]),
        ("search --harness CL", ["claude", "cline"]),
        ("search --since nonsense --harness ge", ["gemini"]),
        ("handoff export abc --to goo", ["goose"]),
        ("handoff resume --agent openc", ["openclaw_gateway", "opencode"]),
        ("run cod", ["codex"]),
    ],
)
def test_commands_options_and_runtimes_complete_and_nothing_is_written(home, line, expected):
    assert offered(home, line) == expected
    assert list(home.path.iterdir()) == []


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_completes_in_a_real_shell(home, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    if shell == "bash" and subprocess.run(["bash", "-c", "complete -o nosort x"]).returncode:
        pytest.skip("click's completion needs bash 4.4, and macOS comes with 3.2")
    command, set_up = SHELLS[shell]
    with closing(pexpect.spawn(command, env=home.environment(TERM="dumb"), timeout=60)) as console:
        console.sendline(f"{set_up}; printf 'set %s' up")
        console.expect("set up")
        console.send("beacon run gem\t")
        console.expect("ini")
