import msgspec
from hypothesis import example, given
from hypothesis import strategies as st

from beacon.core.config.settings import Capture
from beacon.ingest.pipeline import Pipeline
from beacon.ingest.truncation import SHORT
from beacon.runtimes.base.recorder import Context, Recorder
from tests.ingest.test_redaction import BEGIN, END, HARMLESS, SECRETS, S
from tests.support.properties import seeded, texts_of

PIPELINE = Pipeline(Capture())
PIECES = (
    *("token", "password", "--token ", "Authorization: ", "Bearer ", "Cookie: ", "curl -u ", "sk-"),
    *("ghp_", "AKIA", "://", "@", "=", ":", " = ", '"', "'", '\\"', "\\", "\\n", " ", "\n", ";"),
    *(",", "&", "(", ")", "[", "]", "$", "a", "12345", "é", "\x1b[m", "\0", "[REDACTED]"),
    *("ABCDEFGH12345678", "hunter2hunter2", BEGIN, END),
    *("DB_PASS", "key", "mysql -p", "<password>", "</", "value: ", "|", "%s", "${", "}"),
)
noise = texts_of(*PIECES)
secrets = st.sampled_from(SECRETS).map(lambda form: form.replace("@", S))
texts = st.lists(noise | secrets | st.sampled_from(HARMLESS), max_size=4).map("".join)
FIELDS = {
    "output": lambda text: text,
    "diff": lambda text: text,
    "file_path": lambda text: text,
    "tool_input": lambda text: {"a": [text]},
    "attributes": lambda text: {"a": text},
}


def stored(field, text):
    out = Recorder("claude_code", Context("s"))
    (event,) = PIPELINE.process(out.add("tool.completed", "c", **{field: FIELDS[field](text)}))
    return event


@st.composite
def across_a_cut(draw, texts):
    """Padded so that the head that is kept ends inside the text, or the tail begins inside it."""
    text = draw(texts)
    padding = "." * (SHORT // 2 - 12 - draw(st.integers(0, len(text))))
    ends = [padding, text, "." * SHORT]
    return "\n".join(ends if draw(st.booleans()) else reversed(ends))


planted = st.tuples(noise, secrets, noise).map("\n".join)


@seeded(120)
@given(st.sampled_from(list(FIELDS)), planted | across_a_cut(planted))
def test_no_piece_of_a_planted_secret_is_stored(field, text):
    row = msgspec.json.encode(stored(field, text)).decode()
    assert not any(S[at : at + 6] in row for at in range(len(S) - 5))


@seeded(120)
@given(texts)
@example(f"https://ann:ghp_{S}@example.test")
@example("passwordcurl -u :Authorization: password")
@example("AKIAABCDEFGH12345678curl -u ann:hunter2")
def test_redacting_twice_is_redacting_once(text):
    once = PIPELINE.redact(text)
    assert PIPELINE.redact(once) == once


@seeded(120)
@given(st.sampled_from(list(FIELDS)), texts | across_a_cut(texts))
@example("output", f"{'.' * 2025}\ntoken = issue_token(user)\n{'.' * SHORT}")
@example("attributes", f"{'.' * 2028}\ntoken={S}\n{'.' * SHORT}")
def test_what_was_redacted_and_cut_is_not_changed_by_redacting_it_again(field, text):
    event = stored(field, text)
    assert PIPELINE.redacted_again(event) == event
