"""Random well-typed CEL, and random events, rich in the values at which SQL and CEL part ways."""

import json
import random

TEXTS = [
    *("", "a", "b", "ab", "A", "aab", "a b", " a ", "a\nb", "a\n", "\t", "rm -rf /", "42", "null"),
    *(
        "'",
        "''",
        '"',
        "\\",
        "\\'",
        "a\\b",
        "%",
        "_",
        "a%",
        "$name",
        "$1",
        "$$",
        "?",
        "{}",
        "{rows}",
    ),
    *("--", "/*", "');", "é", "e\u0301", "É", "ß", "\u212a", "k", "😀", "\uffff", "\u200b", "日本"),
    *("\u00a0", "a\u2003b", "\u2019", "a\0b", "\0"),
]
PATTERNS = [
    *("", "a", "^a", "b$", "^a$", "^$", "a.b", "^a.b$", "(?s)a.b", "(?m)^b", "(?m)a$", "^.$", ".*"),
    *("^a.*", ".*b$", "^.*$", "a|b", "^(a|ab)$", "a{2}", "a+?b", "[^a]", "[a-b]{1,2}$", "^%", "_"),
    *("(?i)a", "(?i)^É", "(?i)k", "(?i:a)b", r"\ba\b", r"\Ba", r"\d+", r"\s", r"^\w+$", r"\W"),
    *(r"\x{200B}", r"[\x{1F600}-\x{1F64F}]", r"\p{Han}", r"\PL", "[[:upper:]]", r"\Aa", r"a\z"),
    *(r"\\", r"\$name", r"\?", r"\{\}", "'", r"\Q$1\E", "(?P<n>a)b", r"\x00", "a\0", r"a\\b"),
    *("\u00a0", "^a%$", r"^a\\b$", "^[a-b]$", "^.{2}$", r"\n"),
]
INTS = [0, 1, -1, 2, 3, -7, 10, 2**31, 2**53 + 1, 3037000500, 2**63 - 1, -(2**63)]
DOUBLES = [0.0, -0.0, 1.0, -1.5, 0.1, 2.0, 1e308, -1e308, 5e-324, 2.0**53, 2.0**63]

FIELDS = {
    "string": "command.command file.path prompt.text tool.path policy.name run.actor",
    "int": "command.exit_code gen_ai.usage.input_tokens server.port",
    "double": "gen_ai.usage.cost_usd gen_ai.request.temperature",
    "bool": "content.redacted handoff.source_known approval.required",
    "list<string>": "gen_ai.response.finish_reasons gen_ai.request.stop_sequences",
    "list<skill>": "system_context.skills",
}
SKILL = ("skill_name", "skill_name_hash")
SCALARS = ("string", "int", "double", "bool")
MEMBERS = (*SCALARS, "string", "skill", "list<int>", "list<double>")
ZEROS = {"string": "", "int": 0, "double": 0.0, "bool": False}
# Some are the names of columns.
VARIABLES = ("x", "y", "command", "attributes", "member")


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def event(self):
        """As a fixture gives it, with fields left out, and as the interpreter takes it."""
        given, whole = {}, {}
        for kind, names in FIELDS.items():
            for name in names.split():
                value = ZEROS.get(kind, [])
                if self.random.random() < 0.75:
                    _put(given, name, value := self.value(kind))
                if kind == "list<skill>":
                    value = [dict.fromkeys(SKILL, "") | skill for skill in value]
                _put(whole, name, value)
        return given, whole

    def value(self, kind):
        if kind.startswith("list"):
            return [self.value(kind[5:-1]) for _ in range(self.random.randrange(4))]
        if kind == "skill":
            return {key: self.value("string") for key in SKILL if self.random.random() < 0.7}
        # The interpreter cuts its input, though not its literals, at a zero byte.
        texts = [text for text in TEXTS if "\0" not in text]
        choices = {"string": texts, "int": INTS, "double": DOUBLES, "bool": [True, False]}[kind]
        return self.pick(self.pick([choices, choices[:5]]))

    def expression(self, kind="bool", depth=4, scope=None):
        scope = scope or {}
        if depth <= 0 or self.random.random() < 0.1:
            return self._leaf(kind, scope)

        def of(kind):
            return self.expression(kind, depth - self.pick([1, 1, 2]), scope)

        def index():
            return self.pick(["0", "0", "1", of("int")])

        forms = [
            lambda: f"({of('bool')} ? {of(kind)} : {of(kind)})",
            lambda: f"({of(f'list<{kind}>')} + [{of(kind)}])[{index()}]",
        ]
        number, member = self.pick(["int", "double"]), self.pick(MEMBERS)
        if kind == "bool":
            scalar = self.pick(SCALARS)
            order, same = self.pick(["<", "<=", ">", ">=", "==", "!="]), self.pick(["==", "!="])
            test = self.pick(["contains", "startsWith", "endsWith"])
            forms += [
                lambda: f"!({of(kind)})",
                lambda: f"({of(kind)} && {of(kind)})",
                lambda: f"({of(kind)} || {of(kind)})",
                lambda: f"({of(kind)} && {of(kind)} || {of(kind)} || {of(kind)} && {of(kind)})",
                lambda: f"({of(scalar)} {order} {of(scalar)})",
                lambda: f"({of(number)} {order} {of(self.pick(['int', 'double']))})",
                lambda: f"({of(f'list<{member}>')} {same} {of(f'list<{member}>')})",
                lambda: f"({of(member)} in {of(f'list<{member}>')})",
                lambda: f"{of('string')}.{test}({of('string')})",
                lambda: f"{of('string')}.matches({self._text(self.pick(PATTERNS))})",
                lambda: f"matches({of('string')}, {self._text(self.pick(PATTERNS))})",
                *[lambda: self._macro(member, of(f"list<{member}>"), depth, scope)] * 2,
            ]
        elif kind == "int":
            sized = self.pick(["string", f"list<{member}>"])
            forms += [lambda: f"({of(kind)} {self.pick('+-*/%')} {of(kind)})"] * 4
            forms += [lambda: f"(-({of(kind)}))", lambda: f"size({of(sized)})"]
            forms += [lambda: f"{of(sized)}.size()"]
        elif kind == "double":
            forms += [lambda: f"({of(kind)} {self.pick('+-*/')} {of(kind)})"] * 4
            forms += [lambda: f"(-({of(kind)}))"]
        elif kind == "string":
            forms += [lambda: f"({of(kind)} + {of(kind)})"] * 2
            forms += [lambda: f"{of('skill')}.{self.pick(SKILL)}"]
        elif kind != "skill":
            forms += [lambda: f"({of(kind)} + {of(kind)})", lambda: f"({of(kind)} + [])"]
            forms += [lambda: f"[{of(kind[5:-1])}, {of(kind[5:-1])}]"] * 2
            forms += [lambda: f"({of('bool')} ? [] : {of(kind)})"]
        return self.pick(forms)()

    def _macro(self, member, members, depth, scope):
        name = self.pick(VARIABLES)
        test = self.expression("bool", depth - 1, scope | {name: member})
        return f"{members}.{self.pick(['exists', 'all'])}({name}, {test})"

    def _leaf(self, kind, scope):
        bound = [name for name in scope if scope[name] == kind]
        if bound and self.random.random() < 0.7:
            return self.pick(bound)
        if kind in FIELDS and self.random.random() < 0.6:
            return f"e.{self.pick(FIELDS[kind].split())}"
        if kind == "skill":
            return f"e.system_context.skills[{self.pick('001')}]"
        if kind.startswith("list"):
            members = (self._leaf(kind[5:-1], scope) for _ in range(self.pick([1, 1, 2, 3])))
            return f"[{', '.join(members)}]"
        if kind == "string":
            return self._text(self.pick(TEXTS))
        if kind == "double" and self.random.random() < 0.25:
            return self.pick(["(0.0 / 0.0)", "(0.0 / 0.0)", "(1.0 / 0.0)", "(-1.0 / 0.0)"])
        return f"({json.dumps(self.value(kind))})"

    def _text(self, text):
        if (
            text.isprintable()
            and "'" not in text
            and text[-1:] != "\\"
            and self.random.random() < 0.3
        ):
            return f"r'''{text}'''"
        return json.dumps(text, ensure_ascii=False)


def _put(event, name, value):
    *groups, leaf = name.split(".")
    for group in groups:
        event = event.setdefault(group, {})
    event[leaf] = value
