"""The rule loader as a target."""

import re
from functools import cache

from beacon.core.config.settings import Capture
from beacon.core.errors import BeaconError
from beacon.ingest.pipeline import Pipeline
from beacon.rules.cache import PACK
from beacon.rules.compiler import compile_rule
from beacon.rules.document import Document
from beacon.rules.files import RuleFile
from beacon.rules.lint import Linter


def seeds():
    return ({"a.rule.yaml": path.read_bytes()} for path in sorted(PACK.glob("*.rule.yaml")))


def check(files, *, stores):
    """A file gives a rule, or an error that names it. `stores` runs the rule on its own tests."""
    (file,) = map(RuleFile._make, files.items())
    try:
        compile_rule(Document(file.origin, file.text()))
    except BeaconError as error:
        assert file.origin in str(error), "an error does not name its file"  # noqa: PT017
        str(error).encode()
    else:
        if stores:
            (verdict,) = _linter().lint([file])
            assert verdict.outcome == "ok" or re.match(rf"{file.origin}:\d+: ", verdict.detail)


@cache
def _linter():
    pipeline = Pipeline(Capture())
    return Linter(pipeline.redact, lambda event: pipeline.process(event)[0])
