"""Who may send: no web page, and with a token set, only those who have it."""

import hmac
import re
from collections.abc import Mapping
from ipaddress import ip_address
from typing import NamedTuple

from .refusals import Cause, Refusal

_AUTHORITY = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::[0-9]*)?")


class Access(NamedTuple):
    token: str | None
    local_name: str | None
    """The name of a loopback listener. Any other cannot know what senders call it."""

    def insist(self, headers: Mapping[str, str]) -> None:
        if "origin" in headers:
            raise Refusal(Cause.FOREIGN, "the request has an Origin, and web pages may not send.")
        if self.local_name and "host" in headers and not self._is_ours(headers["host"]):
            raise Refusal(Cause.FOREIGN, "the request's Host is foreign. Send to localhost.")
        if self.token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            matches = hmac.compare_digest(given.strip().encode(), self.token.encode())
            if not matches or scheme.lower() != "bearer":
                raise Refusal(
                    Cause.NO_TOKEN,
                    "the token is missing or wrong. Send the header `Authorization: Bearer TOKEN`.",
                )

    def _is_ours(self, authority: str) -> bool:
        if not (parts := _AUTHORITY.fullmatch(authority.lower())):
            return False
        name = parts[1] or parts[2]
        return name in ("localhost", self.local_name) or is_loopback(name)


def is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return False
