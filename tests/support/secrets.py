"""Ways of writing a secret, and values to put in them that were never valid."""

import base64
import json
import string
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "fixtures/secrets"
ALPHABETS = {
    "letters": string.ascii_letters,
    "hex": "0123456789abcdef",
    "upper": string.ascii_uppercase,
    "base64": string.ascii_letters + string.digits + "+/",
    "alnum": string.ascii_letters + string.digits,
}
SHAPES = [json.loads(line) for line in (FOLDER / "shapes.jsonl").read_text().splitlines()]


def _texts(name):
    _comment, *lines = (FOLDER / name).read_text().splitlines()
    return [line.replace("⏎", "\n") for line in lines]


EVERYDAY, HARMLESS = _texts("everyday.txt"), _texts("harmless.txt")


def random_value(random, value="alnum", length=24, **_):
    if value == "pem-base64":
        begin, end = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
        key = f"{begin}\n{random_value(random, 'base64', 192)}\n{end}\n"
        return base64.b64encode(key.encode()).decode()
    return "".join(random.choices(ALPHABETS[value], k=length))


def numbered(text, mark="→"):
    return "\n".join(f"{n:6}{mark}{line}" for n, line in enumerate(text.split("\n"), 9))


def in_a_diff(text, sign="+"):
    return "\n".join(sign + line for line in text.split("\n"))


def as_agents_show_it(text):
    yield from (text, json.dumps({"text": text}), numbered(text), numbered(text, "\t"))
    yield from (in_a_diff(text), in_a_diff(text, "-"))
