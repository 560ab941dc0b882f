"""The redactor as a target."""

from beacon.ingest.redaction import Redactor
from tests.support.secrets import EVERYDAY, HARMLESS

_KEY = "q7Zp2Lm9Xw4Rt8Vb1Nc6Hy3K"


def seeds():
    texts = [text.replace("§", _KEY).replace("¶", "hunter2") for text in EVERYDAY + HARMLESS]
    return ({"text": "\n".join(texts[at : at + 8]).encode()} for at in range(0, len(texts), 8))


def check(files, *, stores):
    """Redacting twice is redacting once. `stores` also repeats the text, to find slow inputs."""
    redact = Redactor().redact
    text = files["text"].decode(errors="replace")
    once = redact(text)
    assert redact(once) == once, "a second redaction changed the text"
    if stores and text:
        redact(text[:40] * (50_000 // len(text[:40])))
