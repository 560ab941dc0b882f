"""Reads the standard `AWS_*` variables and files. No message quotes what they hold."""

import configparser
import os
import re
from typing import NamedTuple

from ...core.errors import BeaconError


class Access(NamedTuple):
    """The credentials, the region and the endpoint for S3."""

    key_id: str
    secret: str
    token: str | None
    region: str
    endpoint: str | None


def load_access() -> Access:
    """Read the settings from the environment, or else from the profile, and check them."""
    name = os.environ.get("AWS_PROFILE") or "default"
    profile = _section(
        "AWS_CONFIG_FILE", "config", name if name == "default" else f"profile {name}"
    ) | _section("AWS_SHARED_CREDENTIALS_FILE", "credentials", name)
    variables = {name.lower(): value for name, value in os.environ.items() if value}
    keys = variables if "aws_access_key_id" in variables else profile
    access = Access(
        keys.get("aws_access_key_id", ""),
        keys.get("aws_secret_access_key", ""),
        keys.get("aws_session_token"),
        variables.get("aws_region")
        or variables.get("aws_default_region")
        or profile.get("region", "us-east-1"),
        variables.get("aws_endpoint_url_s3")
        or variables.get("aws_endpoint_url")
        or variables.get("aws_endpoint")
        or profile.get("endpoint_url"),
    )
    if not (access.key_id and access.secret):
        raise BeaconError(
            "there are no credentials for S3. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
            "put them in ~/.aws/credentials. Beacon asks no instance metadata service for them."
        )
    if not re.fullmatch(r"[!-~]+", access.key_id + (access.token or "")):
        raise BeaconError(
            "the AWS key id or token holds a space or an invalid character. Set it again."
        )
    if not re.fullmatch(r"[\w-]+", access.region, re.ASCII):
        raise BeaconError(
            "the AWS region is not valid. Set AWS_REGION to a name such as us-east-1."
        )
    if access.endpoint and not re.fullmatch(
        r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[\w./-]*)?", access.endpoint, re.ASCII
    ):
        raise BeaconError("the S3 endpoint is not a URL. Set AWS_ENDPOINT_URL to https://HOST.")
    return access


def _section(variable: str, file: str, section: str) -> dict[str, str]:
    """Return one section of an AWS settings file, whose path `variable` may override."""
    path = os.path.expanduser(os.environ.get(variable) or f"~/.aws/{file}")
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read(path, encoding="utf-8")
    except (configparser.Error, UnicodeError):
        raise BeaconError(f"{path} is not an AWS settings file. Fix it or move it.") from None
    return dict(parser[section]) if section in parser else {}
