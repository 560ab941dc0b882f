"""Changing an input with its structure in mind, so that most changes get past the parser.

An input is a few named files. One is changed: a value in it, its lines, or its bytes.
"""

import ast
import copy
import json
import re
from collections import defaultdict
from contextlib import suppress

import yaml

NUMBERS = (0, -1, 1, 7, 0.5, 2**31, 2**47, 2**48 - 1, 2**53, 2**63, -(2**63), 2**64, 10**30, 1e308)
TIMES = ("0001-01-01T00:00:00Z", "9999-12-31T23:59:59.9999Z", "0001-01-01T00:00+23:59", "2026-02")
TEXTS = (
    *("", " ", "\n", "\0", "\ud83d", "é\u2028😀", "²", "'", '"', "\\", "%s {0}", "..", "/", "~"),
    *("{", "[", "{}", "null", "NaN", "1e999", "-1", "9" * 30, "9" * 5000, '{"a":"\\ud83d"}'),
    *("[beacon-handoff from=claude session=s1]", "password=hunter2hunter2", "beacon-brief "),
)
SHAPES = (None, True, False, [], {}, [None], [[]], [{}], [1, "a"], {"type": []}, {"": None})
LITERALS = {
    "<overflow>": "1e999",
    "<not a number>": "NaN",
    "<digits>": "9" * 5000,
    **{f"<{depth} deep>": "[" * depth + "]" * depth for depth in (300, 970, 5000, 100_000)},
}
"""What `json` would not write, each with the text that stands in for it until then."""
AWKWARD = (*NUMBERS, *TIMES, 253402300799999, float("inf"), *LITERALS, *TEXTS, *SHAPES)
_TOKEN = re.compile(r"\"(?:[^\"\\\n]|\\.)*+\"|[\w.]+|\s+|[&|=!<>]+|.", re.S)
_STAND_IN = f"[\"']?({'|'.join(LITERALS)})[\"']?".encode()
_UNPARSED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, yaml.YAMLError)
_YAML, _YAML_OUT = yaml.CSafeLoader, yaml.CSafeDumper


class Mutator:
    def __init__(self, seeds, code, mutate_bytes):
        """It borrows values from the `seeds`, and words from the source files in `code`."""
        self._mutate_bytes = mutate_bytes
        self._words = sorted({word for path in code for word in _words_in(path)})
        self._lines, self._values, self._tokens = [], defaultdict(list), []
        for name, content in (file for seed in seeds for file in seed.items()):
            self._lines += content.splitlines(keepends=True)
            for document in _parse(name, content)[0]:
                for holder, key in _places([document]):
                    self._values[key if isinstance(key, str) else None].append(holder[key])
                    if key == "match":
                        self._tokens += _TOKEN.findall(str(holder[key]))
        self._keys = list(filter(None, self._values))

    def mutate(self, files, random):
        self._random, files = random, dict(files)
        for _ in range(random.choice((1, 2, 4, 8))):
            (name,) = random.choices(list(files), [len(data) ** 0.5 + 1 for data in files.values()])
            change = random.choices((self._in_value, self._in_lines, self._in_bytes), (14, 3, 3))[0]
            with suppress(*_UNPARSED):
                files[name] = change(name, files[name])
        return files

    def _in_bytes(self, _name, content):
        if self._random.random() < 0.15:
            return content[: self._random.randrange(len(content) + 1)]
        if self._random.random() < 0.03:
            return content.decode(errors="replace").encode(self._pick(("utf-16", "utf-8-sig")))
        return self._mutate_bytes(content, len(content) + 64)

    def _in_lines(self, _name, content):
        lines = content.splitlines(keepends=True) or [b""]
        at = self._random.randrange(len(lines))
        match self._random.randrange(5):
            case 0:
                del lines[at : at + self._pick((1, 1, 5))]
            case 1:
                lines.insert(at, self._pick(lines))
            case 2:
                lines.insert(self._random.randrange(len(lines)), lines.pop(at))
            case 3:
                lines[at] = lines[at][: self._random.randrange(len(lines[at]) + 1)]
            case _:
                lines.insert(at, self._pick(self._lines))
        return b"".join(lines)

    def _in_value(self, name, content):
        documents, write = _parse(name, content)
        if not documents:
            return self._in_bytes(name, content)
        at = self._random.randrange(len(documents))
        documents[at] = self._changed(documents[at])
        return re.sub(
            _STAND_IN, lambda found: LITERALS[found[1].decode()].encode(), write(documents)
        )

    def _changed(self, document):
        root = [document]
        places = list(_places(root))
        conditions = [place for place in places if place[1] == "match"]
        holder, key = self._pick(self._pick((places, conditions or places)))
        value, choice = holder[key], self._random.randrange(10)
        if choice == 0 and holder is not root:
            del holder[key]
        elif choice < 3 and isinstance(holder, dict):
            name = self._pick(self._pick((self._words, self._keys)))
            holder[name] = self._other(name)
        elif choice < 3 and holder is not root:
            holder.insert(key, self._other(None))
        elif choice < 7 and isinstance(value, str):
            holder[key] = self._changed_text(value)
        elif choice == 7 and self._random.random() < 0.2:
            for _ in range(self._pick((1, 40, 150))):
                holder[key] = [holder[key]] if isinstance(value, list) else {"a": holder[key]}
        else:
            holder[key] = self._other(key)
        return root[0]

    def _changed_text(self, text):
        if text.startswith(("{", "[")):
            with suppress(ValueError):
                return json.dumps(self._changed(json.loads(text)))
        tokens = _TOKEN.findall(text)
        at = self._random.randrange(len(tokens) + 1)
        end = at + self._pick((0, 1, 1, 1, 2, 3, 5))
        if self._random.random() < 0.05:
            # A long run of one thing is what shows a search that is not linear.
            piece = "".join(tokens[at:end]) or self._pick(self._words)
            tokens[at:end] = [piece * (self._pick((2000, 100_000)) // len(piece) + 1)]
        else:
            pool = self._pick((self._words, TEXTS, self._tokens or self._words, tokens or TEXTS))
            tokens[at:end] = [self._pick(pool)]
        return "".join(tokens)

    def _other(self, key):
        alike = self._values.get(key if isinstance(key, str) else None) or AWKWARD
        anything = self._values[self._pick(self._keys)]
        pool = self._pick((AWKWARD, AWKWARD, AWKWARD, self._words, alike, alike, anything))
        return copy.deepcopy(self._pick(pool))

    def _pick(self, choices):
        return self._random.choice(choices)


def _parse(name, content):
    """The documents in a file, and how to write them back. A line that is not one is kept."""
    with suppress(*_UNPARSED):
        if name.endswith(".yaml"):
            if b"[" * 200 in content:
                return [], None  # It would overflow the stack of the YAML parser.
            # By way of JSON, which refuses an alias that holds itself.
            document = json.loads(json.dumps(yaml.load(content, _YAML), default=str))
            return [document], lambda new: yaml.dump(new[0], None, _YAML_OUT, encoding="utf-8")
        return [json.loads(content)], lambda new: _line(new[0])
    lines, found = content.splitlines(keepends=True), {}
    for number, line in enumerate(lines):
        with suppress(*_UNPARSED):
            found[number] = json.loads(line)

    def write(documents):
        written = dict(zip(found, map(_line, documents), strict=True))
        return b"".join(written.get(number, line) for number, line in enumerate(lines))

    return list(found.values()), write


def _line(document):
    return json.dumps(document, separators=(",", ":")).encode() + b"\n"


def _places(root):
    holders = [root]
    for holder in holders:
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                holders.append(holder[key])


def _words_in(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from [node.value] if 0 < len(node.value) < 40 else []
        elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            field = node.target.id
            yield from (field, re.sub("_(.)", lambda letter: letter[1].upper(), field))
