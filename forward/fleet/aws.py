"""Reads the standard `AWS_*` variables and files. No message quotes what they hold."""

import configparser
import os
import re
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from ...core import log
from ...core.errors import BeaconError
from ..shutdown import allowing_exit

_SOURCES_OF_KEYS = {"sso_session", "sso_start_url", "credential_process"}


class Keys(NamedTuple):
    """The credentials that sign a request."""

    key_id: str
    secret: str
    token: str | None


class Access(NamedTuple):
    """The credentials, the region and the endpoint for S3."""

    keys: Callable[[], Keys]
    """Return the current keys. Temporary ones are renewed before they expire."""
    region: str
    endpoint: str | None


def load_access() -> Access:
    """Read the settings from the environment, or else from the profile, and check them."""
    name = os.environ.get("AWS_PROFILE") or "default"
    profile = _section(
        "AWS_CONFIG_FILE", "config", name if name == "default" else f"profile {name}"
    ) | _section("AWS_SHARED_CREDENTIALS_FILE", "credentials", name)
    variables = {name.lower(): value for name, value in os.environ.items() if value}
    region = (
        variables.get("aws_region")
        or variables.get("aws_default_region")
        or profile.get("region", "us-east-1")
    )
    has_source = "aws_access_key_id" not in profile and bool(_SOURCES_OF_KEYS & profile.keys())
    if "aws_access_key_id" in variables:
        keys = _fixed_keys(variables)
    elif has_source or "role_arn" in profile:
        keys = _renewed_keys(name, profile, region)
    else:
        keys = _fixed_keys(profile)
    access = Access(
        keys,
        region,
        variables.get("aws_endpoint_url_s3")
        or variables.get("aws_endpoint_url")
        or variables.get("aws_endpoint")
        or profile.get("endpoint_url"),
    )
    if not re.fullmatch(r"[\w-]+", access.region, re.ASCII):
        raise BeaconError(
            "the AWS region is not valid. Set AWS_REGION to a name such as us-east-1."
        )
    if access.endpoint and not re.fullmatch(
        r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[\w./-]*)?", access.endpoint, re.ASCII
    ):
        raise BeaconError("the S3 endpoint is not a URL. Set AWS_ENDPOINT_URL to https://HOST.")
    # This also makes a profile fail here, since obstore would hide the reason.
    first = keys()
    if not re.fullmatch(r"[!-~]+", first.key_id + (first.token or "")):
        raise BeaconError(
            "the AWS key id or token holds a space or an invalid character. Set it again."
        )
    return access


def _fixed_keys(settings: dict[str, str]) -> Callable[[], Keys]:
    keys = Keys(
        settings.get("aws_access_key_id", ""),
        settings.get("aws_secret_access_key", ""),
        settings.get("aws_session_token"),
    )
    if not (keys.key_id and keys.secret):
        raise BeaconError(
            "there are no credentials for S3. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
            "set up a profile in ~/.aws. Beacon asks no instance metadata service for them."
        )
    return lambda: keys


def _renewed_keys(name: str, profile: dict[str, str], region: str) -> Callable[[], Keys]:
    """Return a function that gets the profile's keys from SSO, a role or a program."""
    if "mfa_serial" in profile:
        raise BeaconError(
            f'the AWS profile "{name}" asks for an MFA code, which nobody can type during a sync. '
            "Use a profile with SSO or credential_process."
        )
    try:
        sessions: Any = import_module("botocore.session")
        configs: Any = import_module("botocore.config")
    except ImportError:
        raise BeaconError(
            f'the AWS profile "{name}" uses SSO, role_arn or credential_process, which needs the '
            "package botocore. In Beacon's clone, run: pip install '.[fleet]'"
        ) from None
    session = sessions.Session(profile=name)
    session.set_default_client_config(
        configs.Config(connect_timeout=5, read_timeout=10, retries={"max_attempts": 1})
    )
    session.set_config_variable("region", region)
    # In the mode `auto`, botocore would ask an instance metadata address for the region.
    session.set_config_variable("defaults_mode", "legacy")

    def keys() -> Keys:
        try:
            chain = session.get_component("credential_provider")
            for fallback in ("container-role", "iam-role"):
                chain.remove(fallback)
            with allowing_exit():
                return Keys(*session.get_credentials().get_frozen_credentials()[:3])
        except Exception as error:  # A program's bad output can raise anything.
            log.failure(f"cannot get the keys of the AWS profile {name}", error)
            # The error's text can hold a program's output, so only its kind is shown.
            answer: Any = getattr(error, "response", None)
            cause = (answer and answer.get("Error", {}).get("Code")) or type(error).__name__
            raise BeaconError(
                f'cannot get credentials from the AWS profile "{name}": {cause}. If it uses SSO, '
                "run `aws sso login`. `aws sts get-caller-identity` gives the details."
            ) from None

    return keys


def _section(variable: str, file: str, section: str) -> dict[str, str]:
    """Return one section of an AWS settings file, whose path `variable` may override."""
    path = os.path.expanduser(os.environ.get(variable) or f"~/.aws/{file}")
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read(path, encoding="utf-8")
    except (configparser.Error, UnicodeError):
        raise BeaconError(f"{path} is not an AWS settings file. Fix it or move it.") from None
    return dict(parser[section]) if section in parser else {}
