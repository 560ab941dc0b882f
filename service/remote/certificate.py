"""Loads the certificate and key of `[remote]`, and checks them as a browser would."""

import ssl
from contextlib import suppress
from datetime import UTC, datetime
from typing import NoReturn
from urllib.parse import urlsplit

from ...core.config.settings import Remote
from ...core.errors import BeaconError, reason
from ...core.fs.files import expanded


def server_context(remote: Remote) -> ssl.SSLContext:
    certificate, key = expanded(remote.certificate or ""), expanded(remote.key or "")
    for name, path in (("certificate", certificate), ("key", key)):
        try:
            if path.exists() and not path.is_file():
                raise OSError("it is not a file")
            path.open("rb").close()
        except OSError as error:
            raise BeaconError(
                f"cannot read the {name} {path}: {reason(error)}. Correct `{name}` under [remote]."
            ) from error

    def refuse_passphrase() -> NoReturn:
        raise BeaconError(f"the key {key} has a passphrase. Remove it with `openssl pkey`.")

    try:
        _client_context(remote)
    except OSError as error:
        raise BeaconError(
            f"{certificate} is not a certificate in PEM form. Correct `certificate` under [remote]."
        ) from error
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, refuse_passphrase)
    except OSError as error:
        raise BeaconError(
            f"{key} is not the private key of {certificate} in PEM form, or is too weak. "
            "Correct `key` under [remote]."
        ) from error
    return context


def valid_until(remote: Remote, context: ssl.SSLContext) -> datetime:
    """Return when the certificate expires. Raise an error if it does not fit the origin today.

    This makes a handshake in memory. It cannot tell whether a device trusts the issuer.
    """
    name = urlsplit(f"//{remote.host()}").hostname
    to_server, to_client = ssl.MemoryBIO(), ssl.MemoryBIO()
    try:
        client = _client_context(remote).wrap_bio(to_client, to_server, server_hostname=name)
        for side in (client, context.wrap_bio(to_server, to_client, server_side=True)) * 3:
            with suppress(ssl.SSLWantReadError):
                side.do_handshake()
        expiry = str((client.getpeercert() or {})["notAfter"])
    except (OSError, ValueError) as error:
        is_refused = isinstance(error, ssl.SSLCertVerificationError)
        cause = error.verify_message if is_refused else reason(error)
        raise BeaconError(
            f"a browser will refuse the certificate {remote.certificate}: {cause.rstrip('.')}. "
            f"Get a current one for {name}."
        ) from error
    return datetime.fromtimestamp(ssl.cert_time_to_seconds(expiry), UTC)


def _client_context(remote: Remote) -> ssl.SSLContext:
    """Return the settings of a client that trusts this certificate, whoever issued it."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.hostname_checks_common_name = False
    context.load_verify_locations(expanded(remote.certificate or ""))
    return context
