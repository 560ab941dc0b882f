import io
import tarfile
import time

import pytest

from beacon.core.errors import BeaconError
from beacon.service import rule_management
from tests.rules.trial import RULE, linted

MATCH = 'match: e.command.command == "rm"'
CORRELATION = """\
correlation:
  scope: session
  window: 5m
  steps:
    - {id: first, match: "true"}
    - id: second
      match: e.model == ""\
"""
THREE_LINES = "e.model == '' &&\n  e.branch == '' &&\n  {} &&\n  true"


def changed(old, new):
    assert old in RULE
    return RULE.replace(old, new)


def correlated(old, new):
    return changed(MATCH, CORRELATION.replace(old, new))


BROKEN = [
    (changed("title:", "titel:"), 3, 'unknown key "titel". Did you mean "title"?'),
    (changed("  reason", "  reasons"), 9, 'Did you mean "reason"?'),
    (changed("title: A sample\n", ""), 1, 'the key "title" is missing'),
    (changed("high", "hihg"), 4, 'Did you mean "high"?'),
    (changed("id: sample", "id: ../Sample"), 1, "id: expected text matching"),
    (changed("version: 1", "version: 0"), 2, "version: expected a whole number >= 1"),
    (changed("verdict: match", "verdict: yes"), 12, 'cannot be "yes"'),
    (RULE + "title: Again\n", 15, '"title" is given twice'),
    (RULE + "spec: sigma\n", 15, 'the spec "sigma"'),
    (RULE + "spec: threat-rules/v0.9\n", 15, 'the spec "threat-rules/v0.9"'),
    (RULE + "---\n" + RULE, 15, "not valid YAML"),
    (changed("  reason", "\treason"), 9, "spaces, not tabs"),
    (f"```yaml\n{RULE}```\n", 1, "Markdown fence"),
    (changed("id: ", "id:\u00a0"), 2, "non-breaking spaces"),
    (changed("A sample", "A: sample"), 3, "not valid YAML"),
    (changed("A sample", "A \x1b sample"), 3, "not valid YAML"),
    (changed("A sample", "*nowhere"), 3, "not valid YAML"),
    (changed("A sample", "!!python/name:os.getcwd ''"), 3, "not valid YAML"),
    (changed("{command: rm}", "{command: !!bool maybe}"), 1, "not valid YAML"),
    ("", 1, "expected a table of keys"),
    ("- a list\n", 1, "expected a table of keys"),
    (changed(MATCH + "\n", ""), 1, '"match", "correlation" or "threshold"'),
    (RULE + CORRELATION, 7, '"match", "correlation" or "threshold"'),
    (RULE.partition("tests:")[0], 1, 'no "tests"'),
    (changed("e.command.command", "e.command.comand"), 7, 'Did you mean "e.command.command"?'),
    (changed(MATCH, "match: >\n  " + THREE_LINES.format("e.modle == ''")), 10, '"e.model"?'),
    (changed(MATCH, "match: |\n  " + THREE_LINES.format("e.model.matches('(')")), 10, "RE2"),
    (changed(MATCH, "match: >-\n  " + THREE_LINES.format("e.model === ''")), 10, "not valid CEL"),
    (changed(MATCH, "match: |\n  " + THREE_LINES.format("e.model === ''")), 10, "not valid CEL"),
    (changed(MATCH, "match: " + THREE_LINES.format("e.modle == ''")), 9, '"e.model"?'),
    (changed(MATCH, "match: >\n  true &&\n  true &&\n"), 9, "not valid CEL"),
    (correlated("5m", "300"), 9, '"300" is not a duration'),
    (correlated("session", "global"), 8, 'cannot be "global"'),
    (correlated("second", "first"), 12, 'two steps have the id "first"'),
    (correlated("e.model", "e.modle"), 13, '"e.model"?'),
    (correlated('    - {id: first, match: "true"}\n', ""), 10, "length >= 2"),
    (changed("{command: rm}", "{exit_code: none}"), 14, "exit_code must be of the type int"),
    (RULE + "        timestamp: noon\n", 14, '"noon" is not a time'),
]


@pytest.mark.parametrize(("text", "line", "cause"), BROKEN, ids=[case[2] for case in BROKEN])
def test_a_broken_rule_gets_its_file_line_and_cause(home, text, line, cause):
    verdict = linted(home, text)
    assert verdict.outcome == "FAIL"
    assert verdict.detail.startswith(f"sample.rule.yaml:{line}: ")
    assert cause in verdict.detail


def test_a_rule_loads_the_same_from_any_editor_and_under_any_likely_name(home):
    text = RULE.replace("rm", "é")
    saved = {
        "bom.rule.yaml": text.encode("utf-8-sig"),
        "crlf.rule.yaml": text.replace("\n", "\r\n").encode(),
        "notepad.rule.yaml": text.replace("\n", "\r\n").encode("utf-16"),
        "short.rule.yml": text.encode(),
        "deep/er/LOUD.RULE.YAML": text.encode(),
        "plain.yaml": f"---\n{text}...\n".encode(),
    }
    for number, (name, content) in enumerate(saved.items()):
        encoding = "utf-16-le" if "notepad" in name else "utf-8"
        old, new = ("id: sample".encode(encoding), f"id: rule-{number}".encode(encoding))
        home.write(f"pack/{name}", content.replace(old, new))
    home.write("pack/mkdocs.yml", "site_name: Rules\n")
    home.write("pack/._bom.rule.yaml", b"\0\5\x16\7")
    assert [each.outcome for each in rule_management.lint(home.path / "pack")] == ["ok"] * len(
        saved
    )


def test_a_file_that_is_not_text_is_named(home):
    assert "sample.rule.yaml is not UTF-8" in linted(home, RULE.encode() + b"# \xe9").detail


def test_numbers_as_text_and_keys_without_a_value_load(home):
    extra = "description:\nspec:\ntaxonomy: {cwe: 78, owasp: 1.10, 2026: true}\n"
    assert linted(home, changed("name: removes", "name: 404") + extra).outcome == "ok"
    retired = changed("experimental", "deprecated").partition("tests:")[0] + "tests:\n"
    assert linted(home, retired).outcome == "ok"


@pytest.mark.parametrize("word", ["no", "0755", "1:30", "2026-12-01", "1_000", "42", "true", "="])
def test_an_unquoted_word_in_a_fixture_stays_as_written(home, word):
    text = RULE.replace('"rm"', f'"{word}"').replace(
        "{command: rm}", f"\n          command: {word}"
    )
    assert linted(home, text).outcome == "ok"


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (RULE + "#" * 300_000, "256 KiB"),
        ("a0: &a0 x\n" + ALIASES, "50,000 values"),
        ("a: &a [*a]\n", "50,000 values"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]\n", "50,000 values"),
        ("a: " + "[" * 40 + "]" * 40, "32 levels"),
        ("a: " + "[" * 100_000, "nesting"),
    ],
    ids=["size", "aliases", "cycle", "long alias", "nesting", "endless nesting"],
)
def test_a_rule_past_a_limit_is_refused_at_once(home, text, limit):
    started = time.process_time()
    assert limit in linted(home, text).detail
    assert time.process_time() - started < 2


@pytest.mark.parametrize("spec", ["v1.2", "v1.10", "v2"])
def test_a_rule_of_a_newer_spec_is_skipped_whatever_else_it_holds(home, spec):
    verdict = linted(home, f"spec: threat-rules/{spec}\nmacros: []\n{RULE}")
    assert verdict.outcome == "SKIP"
    assert spec in verdict.detail


def tarball(path, members):
    """A member is its text, or a link's `(type, target)`."""
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members.items():
            member, data = tarfile.TarInfo(name), b""
            if isinstance(content, tuple):
                member.type, member.linkname = content
            else:
                data = content.encode()
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def test_a_tarball_writes_only_its_rules_and_only_into_the_rules_folder(home, tmp_path):
    other = home.write("other.rule.yaml", changed("sample", "linked"))
    members = {
        "../../../up.rule.yaml": changed("sample", "up"),
        f"{tmp_path}/absolute.rule.yaml": changed("sample", "absolute"),
        "door": (tarfile.SYMTYPE, str(tmp_path)),
        "door/through.rule.yaml": changed("sample", "through"),
        "soft.rule.yaml": (tarfile.SYMTYPE, str(other)),
        "hard.rule.yaml": (tarfile.LNKTYPE, str(other)),
        "../install.sh": "true",
    }
    pack = tarball(home.path / "pack.tgz", members)
    before = set(tmp_path.rglob("*"))
    assert rule_management.add(pack).rule_ids == ["up", "absolute", "through"]
    written = {
        path for path in set(tmp_path.rglob("*")) - before if path.suffix in (".yaml", ".sh")
    }
    folder = home.beacon_folder / "rules"
    assert written == {folder / f"{name}.rule.yaml" for name in ("up", "absolute", "through")}


def test_a_path_that_gives_no_rules_says_why(home):
    whole = tarball(home.path / "whole.tgz", {"a.rule.yaml": RULE}).read_bytes()
    crowded = tarball(home.path / "crowded.tgz", {str(number): "" for number in range(2001)})
    causes = {
        home.path / "nowhere": "does not exist",
        home.write("empty/README.md", "").parent: "holds no rule",
        home.write("cut.tgz", whole[:100]): "cannot read the tarball",
        home.write("page.tar.gz", "<html>"): "cannot read the tarball",
        crowded: "2,000 entries",
    }
    for path, cause in causes.items():
        with pytest.raises(BeaconError, match=cause):
            rule_management.lint(path)
