"""The words and templates that all generated text is made of."""

# ruff: noqa: SIM905  (as lists, the words would take a line each)

PROJECTS = "billing-api storefront ingest-worker mobile-sync infra docs-site ledger cli".split()
NOUNS = """account address audit balance batch bucket buffer cache cart channel charge client
    column config coupon cursor customer digest discount entry event export field filter header
    index invoice item job ledger limit lock manifest message metric offset order owner page
    parser payload payment policy price queue quota record refund region report request response
    route row schema session shard snapshot stream tax tenant timeout upload user webhook""".split()
VERBS = """apply build check claim close collect compute decode encode fetch find flush format
    load merge normalize open parse publish read refresh render resolve retry save send sort
    split sync update validate write""".split()
CODE = [
    "def {v}_{a}({b}: {C}, {c}_id: int = {n}) -> {A} | None:",
    "    {a}_{b} = self.{v}_{c}({b}.{a}_id, {c}={n})",
    "    if not {a}.{b}s or {c}_count > {n}:",
    '        raise {A}{B}Error(f"cannot {v} {{{c}.id}}: {a} is stale")',
    "    for {a} in {v}_{b}s({c}, limit={n}):",
    '        log.info("{v} {a}", extra={{"{b}": {b}.id, "{c}": {n}}})',
    "    return [{a}.{b} for {a} in {c}s if {a}.can_{v}]",
    "class {A}{B}({C}Base):",
    "from app.{a}.{b} import {A}{C}, {v}_{c}",
    "    # We {v} the {a} first, so that the {b} never sees a partial {c}.",
    "export async function {v}{A}({b}: {B}): Promise<{C}[]> {{",
    "  const {a}{B} = await db.{c}.{v}({{ where: {{ {b}Id }}, take: {n} }});",
    '    cur.execute("SELECT {a}_id, sum({b}) FROM {c}s WHERE {a}_id > %s", ({n},))',
    "",
]
LOGS = [
    "tests/{a}/test_{b}.py::test_{v}_{c} PASSED [{p:3d}%]",
    "src/{a}/{b}.py:{n}:    {c} = {v}_{a}({b})",
    "INFO  [{a}.{b}] {v} {c} id={h} took {n}ms",
    "WARN  [{a}] {v} {b} is slow ({n}ms), {c}={h}",
    "{h} {v} {a} before the {b} (#{n})",
    " M src/{a}/{b}_{c}.py",
    "  ✓ {A}{B} > should {v} the {c} ({p} ms)",
]
PROSE = [
    "The {a} {b} is rebuilt every time we {v} a {c}.",
    "I'll {v} the {a} in `src/{b}/{c}.py` and rerun the tests.",
    "`{v}_{a}` returns early when the {b} has no {c} — that explains the {n} missing rows.",
    "It is safer to {v} each {a} once and keep the {b} in the {c}.",
    "Nothing else calls `{A}{B}.{v}`, so the {c} can stay as it is.",
]
REQUESTS = [
    "Fix the bug where the {a} {b} fails to {v} a {c}.",
    "Add a way to {v} {a}s by {b}, with tests.",
    "Why does {v}_{a} take {n}ms? Check the {b} {c}.",
    "Refactor src/{a}/{b}.py so that the {c} is passed in.",
    "ok, now {v} the {a} too",
]
COMMANDS = [
    "pytest tests/{a}/test_{b}.py -q",
    "rg -n '{v}_{a}' src",
    "git diff --stat",
    "git status --short",
    "git log --oneline -{p}",
    "ruff check src/{a}",
    "npm test -- {a}-{b}",
    "docker compose logs {a} --tail {n}",
]
