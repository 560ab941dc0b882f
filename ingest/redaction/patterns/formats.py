"""Secrets whose place in a format gives them away: keys, headers, URLs and credential files."""

from .pattern import EDGE, LINE_START, NEXT_LINE, QUOTE, SPACE, Kind, Pattern

_KEY_EDGE = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_KEY_CUE = "PRIVATE KEY"
_BEGIN, _END = (f"-----{word} PRIVATE KEY-----" for word in ("BEGIN", "END"))
_KEY_LINE = r"[A-Za-z0-9+/=]{16,}"
_BASE64 = r"[A-Za-z0-9+/]"
_WORD = r"[A-Za-z0-9_-]"
_AWS_ID = r"A[KS]IA[A-Z0-9]{16}"
_IN_URL = r"""[^\s/"'`\\]"""
_KEY_IN_BASE64 = (
    # This is "-----BEGIN ", and then "PRIVATE" at each of the three offsets of base64.
    rf"LS0tLS1CRUdJTi{_BASE64}{{0,16}}(?:UFJJVkFUR|BSSVZBVE|QUklWQVRF){_BASE64}*=*"
)
_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/(?:[A-Z0-9]+/)+"
    r"|discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+/|hooks\.zapier\.com/hooks/catch/\d+/"
    r"|/IncomingWebhook/|ifttt\.com/\S*?/with/key/|infura\.io/(?:ws/)?v3/|alchemy\.com/v2/"
    r"|/open-apis/bot/v2/hook/|hc-ping\.com/"
)

PATTERNS = (
    Pattern(
        rf"(?s)-----BEGIN {_KEY_EDGE}\s*(.*?)\s*-----END {_KEY_EDGE}",
        Kind.CERTAIN,
        f"{_BEGIN}\n§\n{_END}",
        f"{_BEGIN}\n...\n{_END}",
        cue=_KEY_CUE,
    ),
    # The next two match what `head` and `tail` show of a key.
    Pattern(
        rf"-----BEGIN {_KEY_EDGE}\s*((?:(?:\\[nrt]|[^A-Za-z])*{_KEY_LINE})+)",
        Kind.CERTAIN,
        f"{_BEGIN}\n§\n§",
        f"A key starts with {_BEGIN} in this format.",
        cue=_KEY_CUE,
    ),
    Pattern(
        rf"({_KEY_LINE}(?:(?:{NEXT_LINE}| +){_KEY_LINE})*(?:{NEXT_LINE}[A-Za-z0-9+/=]+)?)"
        rf"(?:{NEXT_LINE}|\s+)-----END {_KEY_EDGE}",
        Kind.CERTAIN,
        f"§\n§\n{_END}",
        f"It ends with {_END}",
        cue=_KEY_CUE,
    ),
    Pattern(
        f"({_KEY_IN_BASE64})",
        Kind.CERTAIN,
        "LS0tLS1CRUdJTiBQUklWQVRF§",
        "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t§",
        cue="LS0tLS1CRUdJTi",
    ),
    Pattern(
        rf"Private-Lines: \d+{NEXT_LINE}({_KEY_LINE}(?:{NEXT_LINE}{_KEY_LINE})*)",
        Kind.CERTAIN,
        "Private-Lines: 2\n§\n§",
        "Public-Lines: 2\n§\n§",
        cue="Private-Lines",
    ),
    Pattern(
        rf"(eyJ{_WORD}{{8,}}\.{_WORD}{{8,}}\.{_WORD}*(?:\.{_WORD}{{8,}})*)",
        Kind.CERTAIN,
        "eyJ§.§.§",
        "eyJhbGciOiJIUzI1NiJ9...",
        cue="eyJ",
    ),
    Pattern(
        rf"{EDGE}(?i:bearer) +([\w.~+/=|-]{{8,}})",
        Kind.TOKEN,
        "sent with Bearer §",
        "use Bearer authentication",
        cue="(?i)bearer ",
    ),
    Pattern(
        rf"""(?i)cookie(?:{QUOTE})?: *(?:{QUOTE})?([\w.-]+=[^\n"'`\\\x00]+)""",
        Kind.TOKEN,
        "Cookie: sid=§; theme=dark",
        "Cookie: theme=dark",
        cue=rf"(?i)cookie(?:{QUOTE})?:",
    ),
    Pattern(
        rf"""://[^\s/:"'`\\]*:({_IN_URL}+)@""",
        Kind.PASSWORD,
        "smtp://me@a.test:§@smtp.a.test",
        "https://a.test:8080/a@b",
    ),
    Pattern(
        r"://[\w.-]+:([A-Za-z0-9+=]*[A-Za-z][A-Za-z0-9+=]*/[A-Za-z0-9+/=]*)@",
        Kind.KEY,
        "s3://me:§/§@bucket",
        "docker://node:alpine/build@sha256",
    ),
    Pattern(
        r"://([\w-]{12,})(?::(?:x-oauth-basic)?)?@",
        Kind.KEY,
        "https://§@git.a.test/b.git",
        "ssh://administrator@a.test",
        cue=r"://[\w:-]+@",
    ),
    Pattern(
        r"""\w:([^\s:/"'`\\]+)@(?:tcp|unix)\(""",
        Kind.PASSWORD,
        "app:§@tcp(db:3306)/app",
        "%s:%s@tcp(%s)/app",
        cue=r"@(?:tcp|unix)\(",
    ),
    Pattern(
        r"(?:[?&](?:code|sig|(?:X-\w+-)?[sS]ignature|appid|ticket)|, ?Signature)=([\w%+/=.~-]+)",
        Kind.KEY,
        "https://a.test/callback?code=§",
        "https://a.test/errors?code=not_found",
    ),
    Pattern(
        rf"(?:{_WEBHOOKS})({_WORD}+(?:/[0-9a-f-]{{36}})?)",
        Kind.PREFIXED,
        "https://discord.com/api/webhooks/1/§",
        "https://discord.com/api/webhooks/1/your-token",
        cue=r"hooks\.(?:slack|zapier)|/webhooks/\d|/IncomingWebhook/|/with/key/|infura\.io"
        r"|alchemy\.com|/bot/v2/hook/|hc-ping\.com",
    ),
    Pattern(
        rf"{_AWS_ID}(?:[^\n]*?\n)??[^\n]*?[^A-Za-z0-9/+]([A-Za-z0-9/+]{{40}})(?:$|[^A-Za-z0-9/+])",
        Kind.KEY,
        "AKIA" + "Q" * 16 + ",§",
        "commit ¶",
        cue="A[KS]IA",
    ),
    Pattern(
        rf"{EDGE}(?:login{SPACE}+[^\s\\]+|machine{SPACE}+[\w-]+\.[\w.-]+)"
        rf"(?:{NEXT_LINE}|{SPACE}+)password{SPACE}+([^\s\\\"']+)(?:$|[\r\n\\\"']| account| login)",
        Kind.PASSWORD,
        "machine a.test login me password swordfish",
        "the login and password fields are empty",
        cue=rf"password{SPACE}",
    ),
    Pattern(
        rf"{LINE_START}(?:requirepass|masterauth|rootpw|bindpw|auth_pass){SPACE}+()",
        Kind.PASSWORD,
        "requirepass swordfish",
        "Set requirepass first.",
        cue="requirepass|masterauth|rootpw|bindpw|auth_pass",
    ),
    Pattern(
        rf"""{LINE_START}[\w.*-]+:(?:[56]43\d|\*):[\w*-]+:[\w.@*-]+:([^\s"'\\]+)""",
        Kind.PASSWORD,
        "db.a.test:5432:shop:app:§",
        "db.a.test:5432:shop:app:<password>",
        cue=r":(?:[56]43\d|\*):",
    ),
    # The values of a Kubernetes Secret are in base64, and may have any name.
    Pattern(
        rf"  [\w.-]+: +(?:{QUOTE})?((?:{_BASE64}{{4}}){{2,}}(?:{_BASE64}{{2}}==|{_BASE64}{{3}}=)?)"
        r"""(?:$|[\r\n"'\\])""",
        Kind.KEY,
        "kind: Secret\ndata:\n  url: §",
        "kind: ConfigMap\ndata:\n  url: §",
        cue=r"kind: Secret(?:$|[\r\n\\\"])",
    ),
    Pattern(
        r"\$(?:[156y]|2[aby]|apr1|argon2id?)\$([\w$=,+./]{20,})",
        Kind.KEY,
        "root:$6$§:19000:0",
        "echo $1$SEPARATOR_BETWEEN_FIELDS",
        cue=r"\$(?:[156y]|2[aby]|apr1|argon2id?)\$",
    ),
)
