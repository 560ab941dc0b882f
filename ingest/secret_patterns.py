"""Define what secrets look like.

In each RE2 pattern, the first group that matches is the secret.
"""

_LABEL = (
    r"(?:(?:api|access|secret|private)[_. -]?key|token|secret|password|passwd|passphrase"
    r"|authorization|credentials?)"
)
CREDENTIAL_NAME = rf"(?i)(?:{_LABEL}|cookie)$"

_SCHEME = r"(?:(?:bearer|basic|token|digest|negotiate|api-?key) +)?"
_VALUE = (
    rf"""(?:\\"{_SCHEME}([^\s"\\][^"\\\n]*)\\"|"{_SCHEME}((?:[^\s"\\]|\\.)(?:[^"\\\n]|\\.)*)"|"""
    rf"""'{_SCHEME}([^\s'][^'\n]*)'|["'`]?{_SCHEME}([^\s"'`=\x00][^\s"'`\x00]*))"""
)

LABELLED = (
    rf"""(?i){_LABEL}(?:\\?["']\]?)?[ \t]*(?::=|=>|=|:)[ \t]*{_VALUE}""",
    rf"(?i)(?:(?:^|\s)--?[\w-]*{_LABEL}|aws_secret_access_key|aws_session_token)[ \t]+{_VALUE}",
)
"""Secrets that follow a label. `redaction` tells them from code, and ends them at a separator."""

_WORD = r"[A-Za-z0-9_-]"
_ALNUM = r"[A-Za-z0-9]"
# An escaped newline, a percent escape or a colour code may stand right before a key.
_EDGE = r"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]*m)"

_AFTER_PREFIX = (
    (r"gh[pousr]_", rf"{_ALNUM}{{16,}}"),
    (r"github_pat_", r"\w{20,}"),
    (r"glpat-", rf"{_WORD}{{16,}}(?:\.\w+)*"),
    (r"A[KS]IA", r"[A-Z0-9]{16,}"),
    (r"xox[a-z]-|xapp-", rf"{_WORD}{{10,}}"),
    (r"[rs]k_(?:live|test)_|whsec_", r"[A-Za-z0-9+/=]{10,}"),
    (r"AIza", rf"{_WORD}{{30,}}"),
    (r"ya29\.|hvs\.", rf"{_WORD}[\w.-]{{14,}}{_WORD}"),
    (r"pplx-|lsv2_|pcsk_|dop_v1_|shpat_|lin_api_|dp\.pt\.|gsk_|bcn_", rf"{_WORD}{{16,}}"),
    (rf"{_EDGE}(?:npm_|hf_|r8_|xai-)", rf"{_ALNUM}{{20,}}"),
    (rf"{_EDGE}sk-", rf"{_WORD}{{16,}}"),
    (rf"{_EDGE}pypi-", rf"{_WORD}{{32,}}"),
    (rf"{_EDGE}dapi", r"[0-9a-f]{32}(?:-\d)?"),
    (rf"{_EDGE}SG\.", rf"{_WORD}{{16,}}\.{_WORD}{{16,}}"),
)
PREFIXED = tuple(f"(?:{prefix})({rest})" for prefix, rest in _AFTER_PREFIX)
"""Keys with a well-known prefix. The prefix is public, so it is kept."""

_KEY_EDGE = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINE = r"[A-Za-z0-9+/=]{16,}"
_BETWEEN_KEY_LINES = r"(?:\\[nr]|[^A-Za-z])"
_CURL = r"\bcurl\b(?:[^\n|;&]|\\\n)*?\s"
_AWS_ID = r"A[KS]IA[A-Z0-9]{16}"
_AWS_SECRET = r"[^A-Za-z0-9/+]([A-Za-z0-9/+]{40})(?:$|[^A-Za-z0-9/+])"

OTHERS = (
    rf"(?s)-----BEGIN {_KEY_EDGE}\s*(.*?)\s*-----END {_KEY_EDGE}",
    # The next two match what `head` and `tail` show of a key.
    rf"-----BEGIN {_KEY_EDGE}\s*((?:{_BETWEEN_KEY_LINES}*{_KEY_LINE})+)",
    rf"({_KEY_LINE}(?:\s+{_KEY_LINE})*(?:\s+[A-Za-z0-9+/=]+)?)\s+-----END {_KEY_EDGE}",
    rf"(eyJ{_WORD}{{8,}}\.{_WORD}{{8,}}\.{_WORD}*)",
    r"(?i)\bbearer +([\w.~+/=-]{16,}|[\w.~+/=-]{3,}\d[\w.~+/=-]*)",
    r"""(?i)\bcookie\\?["']?: *\\?["']?([\w.-]+=[^\n"'\x00]+)""",
    r"""://[^\s/:@"']*:([^\s/"']+)@""",
    rf"""{_CURL}(?:-[a-zA-Z]*[uU] *|--(?:proxy-)?user[ =]+)"""
    r"""(?:"[^":]*:([^"]+)"|'[^':]*:([^']+)'|[^\s:]*:([^\s"']+))""",
    rf"""{_CURL}(?:-[a-zA-Z]*b *|--cookie[ =]+)(?:"([^"]*=[^"]*)"|'([^']*=[^']*)'|(\S+=\S+))""",
    rf"{_AWS_ID}(?:[^\n]*?\n)??[^\n]*?{_AWS_SECRET}",
)
