"""Decide who may send: never a web page, and if a token is set, only those who have it."""

import hmac
import re
from collections.abc import Mapping
from ipaddress import ip_address
from typing import NamedTuple

from .refusals import Cause, Refusal

_AUTHORITY = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::[0-9]*)?")


class Access(NamedTuple):
    """The rules that a request's headers must meet."""

    token: str | None
    local_name: str | None
    """The host name of a loopback listener. Other listeners cannot know what senders call them."""

    def require(self, headers: Mapping[str, str]) -> None:
        """Raise `Refusal` unless a request with these headers is allowed."""
        if "origin" in headers:
            raise Refusal(Cause.FORBIDDEN, "the request has an Origin, and web pages may not send.")
        if self.local_name and "host" in headers and not self._names_this_machine(headers["host"]):
            raise Refusal(Cause.FORBIDDEN, "the request's Host is foreign. Send to localhost.")
        if self.token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            matches = hmac.compare_digest(given.strip().encode(), self.token.encode())
            if not matches or scheme.lower() != "bearer":
                raise Refusal(
                    Cause.NO_TOKEN,
                    "the token is missing or wrong. Send the header `Authorization: Bearer TOKEN`.",
                )

    def _names_this_machine(self, authority: str) -> bool:
        if not (parts := _AUTHORITY.fullmatch(authority.lower())):
            return False
        name = parts[1] or parts[2]
        return name in ("localhost", self.local_name) or is_loopback(name)


def is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return False
