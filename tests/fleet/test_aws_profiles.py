"""AWS profiles, against one local mock that stands for S3, STS, SSO and the metadata service."""

import hashlib
import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from beacon.core.errors import BeaconError
from beacon.forward.fleet.aws import load_access
from tests.support.claude import ClaudeSession

ROLE = """<AssumeRoleResponse><AssumeRoleResult><Credentials>
<AccessKeyId>ROLEKEY</AccessKeyId><SecretAccessKey>hunter2</SecretAccessKey>
<SessionToken>token</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>
</Credentials></AssumeRoleResult></AssumeRoleResponse>"""
DENIED = "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>"
SSO = {"accessKeyId": "SSOKEY", "secretAccessKey": "hunter2", "sessionToken": "token"}
PRINTED = {"Version": 1, "AccessKeyId": "PROGRAMKEY", "SecretAccessKey": "hunter2"}
SSO_PROFILE = """sso_session = work
sso_account_id = 111111111111
sso_role_name = Writer
[sso-session work]
sso_start_url = https://example.com/start
sso_region = us-east-1"""
ROLE_PROFILE = """role_arn = arn:aws:iam::111111111111:role/{}
source_profile = base
[profile base]
aws_access_key_id = BASEKEY
aws_secret_access_key = hunter2"""


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, text = 200, ""
        if b"Action=AssumeRole" in body:
            status, text = (403, DENIED) if b"Forbidden" in body else (200, ROLE)
        elif self.path.startswith("/federation/credentials"):
            text = json.dumps({"roleCredentials": SSO | {"expiration": 32_000_000_000_000}})
        elif self.path.startswith("/bucket/"):
            self.server.keys.add(re.search(r"Credential=(\w+)", self.headers["Authorization"])[1])
        else:
            self.server.others.append(self.path)
            status = 404
        self.send_response(status)
        self.send_header("ETag", '"1"')
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def aws(home, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.keys, server.others = set(), []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for variable in ("AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_PROFILE", "team")
        ClaudeSession(home).prompt("Go").save()
        home.run("sync")
        home.configure('[[forward]]\ntype = "parquet"\nlocation = "s3://bucket/beacon"')
        yield server
        server.shutdown()
    assert server.others == []


def set_profile(home, text):
    home.write("keys.json", json.dumps(PRINTED))
    settings = text.replace("HOME", str(home.path))
    home.write(".aws/config", f"[profile team]\ndefaults_mode = auto\n{settings}\n")


def log_in(home, until="2999-01-01T00:00:00Z"):
    token = json.dumps({"accessToken": "hunter2", "expiresAt": until})
    home.write(f".aws/sso/cache/{hashlib.sha1(b'work').hexdigest()}.json", token)


@pytest.mark.parametrize(
    ("profile", "key"),
    [
        (SSO_PROFILE, "SSOKEY"),
        (ROLE_PROFILE.format("Writer"), "ROLEKEY"),
        ("credential_process = /bin/cat HOME/keys.json", "PROGRAMKEY"),
        ("aws_access_key_id = FIXEDKEY\naws_secret_access_key = hunter2", "FIXEDKEY"),
    ],
    ids=["sso", "role", "program", "fixed"],
)
def test_uploads_are_signed_with_the_profiles_keys(home, aws, profile, key):
    set_profile(home, profile)
    log_in(home)
    home.run("forward", "run")
    assert aws.keys == {key}


def test_keys_in_variables_come_before_the_profile(home, aws):
    set_profile(home, SSO_PROFILE)
    home.run("forward", "run", env={"AWS_ACCESS_KEY_ID": "GIVEN", "AWS_SECRET_ACCESS_KEY": "x"})
    assert aws.keys == {"GIVEN"}


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        (SSO_PROFILE, "aws sso login"),
        ("sso_start_url = https://example.com/start", 'profile "team"'),
        (ROLE_PROFILE.format("Forbidden"), "AccessDenied"),
        ("mfa_serial = 1\n" + ROLE_PROFILE.format("Writer"), "MFA code"),
        ("credential_process = /bin/sh -c 'echo hunter2 >&2; exit 1'", 'profile "team"'),
        ("credential_process = /bin/echo hunter2", 'profile "team"'),
        ("credential_process = /no/such/program", "FileNotFoundError"),
        ("region = us-east-1", "no credentials"),
    ],
    ids=["expired", "partial", "denied", "mfa", "fails", "garbles", "missing", "empty"],
)
def test_a_profile_that_gives_no_keys_says_why_and_shows_no_secret(home, aws, profile, words):
    set_profile(home, profile)
    log_in(home, until="2020-01-01T00:00:00Z")
    complaint = home.run("forward", "run", code=1).stderr
    assert words in complaint
    assert "hunter2" not in complaint
    assert not aws.keys


@pytest.mark.usefixtures("aws")
def test_without_botocore_the_error_says_how_to_install_it(home, monkeypatch):
    set_profile(home, SSO_PROFILE)
    monkeypatch.setitem(sys.modules, "botocore.session", None)
    with pytest.raises(BeaconError, match=r"botocore.*pip install"):
        load_access()
