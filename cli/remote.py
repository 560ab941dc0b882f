"""The `beacon remote` commands."""

import os
import sys

import click

from ..core.remote import pairing
from ..core.remote.devices import paired_devices
from ..core.remote.record import read_record
from .options import json_option, timezone_option
from .output import note, say, say_json, say_table, warn, when

_BLACK_AND_WHITE, _PLAIN = "\x1b[97;40m", "\x1b[0m"


@click.group()
def remote() -> None:
    """Pair a phone or another computer with the dashboard."""


@remote.command()
@click.option("--write", is_flag=True, help="Let the device type in terminals.")
@click.option("--name", metavar="NAME", help="Call the device this in lists and notices.")
@json_option
def pair(write: bool, name: str | None, as_json: bool) -> None:
    """Print a link and a QR code that pair one device.

    They work once, for five minutes. The device can then read the dashboard and watch terminals.
    """
    from ..service.remote.readiness import reachability, required_remote
    from ..web.remote.arrival import PAIRING_PAGE

    settings = required_remote()
    warnings = [
        check.message if check.status == "fail" else f"{check.message}. {check.action}"
        for check in reachability(settings)
        if check.status != "ok"
    ]
    if write and not settings.allow_terminal_view:
        warnings.append("the device cannot type while [remote] allow_terminal_view is false.")
    code, expires_at = pairing.new_code(name, may_type=write)
    link = f"https://{settings.host()}{PAIRING_PAGE}#{code}"
    if as_json:
        say_json({"link": link, "expires_at": expires_at, "may_type": write, "warnings": warnings})
        return
    _print_qr_code(link)
    say(link)
    say("Open this link on the device. It works once, for five minutes.")
    say(
        "The device will be able to type in terminals, and so to run commands as you."
        if write
        else "The device will only be able to read. To let it type in terminals, add --write."
    )
    sys.stdout.flush()
    for warning in warnings:
        warn(warning)
    if not settings.listen:
        note(
            "make sure that your proxy adds X-Forwarded-For, or give it a port of its own with "
            "`listen` under [remote]. Otherwise Beacon may be unable to tell its requests from "
            "yours, and the dashboard's token would work through it."
        )


def _print_qr_code(link: str) -> None:
    import io

    import segno

    drawn = io.StringIO()
    segno.make_qr(link).terminal(drawn, compact=True)
    # The blocks stand for the light squares, so a light theme would invert the code.
    is_styled = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for line in drawn.getvalue().splitlines():
        print(f"{_BLACK_AND_WHITE}{line}{_PLAIN}" if is_styled else line)


@remote.command("list")
@timezone_option
@json_option
def list_command(as_json: bool) -> None:
    """List the paired devices."""
    devices = paired_devices()
    if as_json:
        say_json({"devices": devices})
    elif devices:
        rows = (
            (each.id, each.name, "may type" if each.may_type else "read-only", when(each.paired_at))
            for each in devices
        )
        say_table(("ID", "NAME", "ACCESS", "PAIRED"), rows)
    else:
        say("No device is paired. `beacon remote pair` pairs one.")


@remote.command()
@click.argument("device", required=False)
@click.option("--all", "everything", is_flag=True, help="Revoke every device and unused link.")
@json_option
def revoke(device: str | None, everything: bool, as_json: bool) -> None:
    """Revoke a device, and close its connections.

    DEVICE is an id or a name that `beacon remote list` shows.
    """
    if everything == (device is not None):
        raise click.UsageError("Give either a device's id or name, or --all.")
    revoked = pairing.revoke(device)
    if as_json:
        say_json({"revoked": revoked})
        return
    for each in revoked:
        say(f"Revoked {each.name} ({each.id}).")
    if everything:
        say("No device is paired now, and no earlier link works.")


@remote.command()
@timezone_option
@json_option
def log(as_json: bool) -> None:
    """Show the pairings, takeovers and revocations, oldest first."""
    entries = read_record()
    if as_json:
        say_json({"entries": entries})
    elif entries:
        rows = (
            (when(each.time), each.action, each.device_id, each.device_name, each.detail)
            for each in entries
        )
        say_table(("TIME", "ACTION", "ID", "NAME", "DETAIL"), rows)
    else:
        say("Nothing is recorded yet.")
