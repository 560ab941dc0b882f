"""Plays crontab, systemctl and launchctl, by the name it is called under.

Its state is a folder: `crontab`, one empty file per running or enabled job, `calls`, and
`fail-PROGRAM-VERB`, which holds the error that the verb is to fail with.
"""

import sys
from pathlib import Path


def crontab(state, verb):
    table = state / "crontab"
    if verb == "-":
        table.write_bytes(sys.stdin.buffer.read())
    elif verb != "-l":
        sys.exit(f"crontab: unknown option {verb}")
    elif table.exists():
        sys.stdout.buffer.write(table.read_bytes())
    else:
        sys.exit("no crontab for someone")


def systemctl(state, verb, *rest):
    unit = rest[-1] if rest else ""
    active, enabled = state / f"active-{unit}", state / f"enabled-{unit}"
    if verb in ("is-active", "is-enabled"):
        sys.exit(0 if (active if verb == "is-active" else enabled).exists() else 3)
    if unit and not (Path.home() / ".config/systemd/user" / unit).exists():
        sys.exit(f"Unit {unit} not found.")
    if verb in ("restart", "enable"):
        (active if verb == "restart" else enabled).touch()
    elif verb == "disable":
        enabled.unlink(missing_ok=True)
        if "--now" in rest:
            active.unlink(missing_ok=True)
    elif verb not in ("daemon-reload", "show-environment"):
        sys.exit(f"Unknown command verb {verb}.")


def launchctl(state, verb, *rest):
    loaded = state / f"active-{Path(rest[-1]).name.removesuffix('.plist')}"
    if verb == "bootstrap":
        if loaded.exists() or not Path(rest[-1]).exists():
            sys.exit("Bootstrap failed: 5: Input/output error")
        loaded.touch()
    elif not loaded.exists():
        sys.exit("Could not find service")
    elif verb == "bootout":
        loaded.unlink()
    elif verb != "print":
        sys.exit(f"Unrecognized subcommand: {verb}")


def main(folder, program, *arguments):
    state = Path(folder)
    if program == "systemctl":
        if arguments[0] != "--user":
            sys.exit("Access denied")
        arguments = arguments[1:]
    with (state / "calls").open("a") as calls:
        print(program, *arguments, file=calls)
    if (failure := state / f"fail-{program}-{arguments[0]}").exists():
        sys.exit(failure.read_text())
    globals()[program](state, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
