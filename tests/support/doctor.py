"""Asking the doctor."""

import os


def checks(home, *, code=0):
    """With only `beacon` on PATH, no real crontab or service manager can be asked."""
    path = os.environ["PATH"].split(os.pathsep)[0]
    return home.json("doctor", env={"PATH": path}, code=code)["checks"]


def failures(home):
    """Require that doctor fails, and return what its failed checks say."""
    failed = [check for check in checks(home, code=1) if check["status"] == "fail"]
    return "\n".join(f"{check['name']}: {check['message']} {check['action']}" for check in failed)


def assert_doctor_names(home, *causes):
    said = failures(home)
    assert any(cause in said for cause in causes), said


def assert_doctor_passes(home):
    checks(home)
