"""Secrets that follow a name such as `DB_PASSWORD`. `labels.py` judges the whole name."""

from .pattern import EDGE, LITERAL, NEXT_LINE, QUOTE, SPACE, STRING, Kind, Pattern, Setting

_CLEAR = (
    r"pass(?:words?|wd|phrase|code)?|pwd?|mnemonic|psk|secret|token|credentials?|authorization"
    r"|(?:api|access|private|secret|master|signing|encryption|auth)[_. -]?key"
)
_ANY = (
    r"pass|pw|psk|secret|token|cred|(?:api )?key|auth|salt|hmac|seed|cookie|sessid|jsession|[_.]pat"
)
_CLEAR_NAME = rf"((?:{_CLEAR})(?:[_.\d-][\w.-]*|confirm\w*|prod\w*|value)?)"
_NAME = rf"((?:{_ANY})[\w.-]*)"
_CLOSE = rf"(?:{QUOTE}\]?|\*\*|\[\d*\])?"
_ASSIGN = rf"{_CLOSE}{SPACE}*(?:[:?]=|=>|<-|={{1,3}}|!==?|:(?:\*\*)?){SPACE}*"
_VALUE = rf"()(?:\[?{QUOTE}[^\s\"'`\\]|{QUOTE}{QUOTE}{QUOTE}|[^\s\"'`\\])"
_LONG_VALUE = rf"()(?:\[|[b@]|\[\]byte\()?(?:{QUOTE})*(?:(?:bearer|basic) )?[\w+/=.~:-]{{12}}"
_NOT_A_WORD = r"""[^\s"'`]*(?:[\d@$!#]|(?-i:[a-z][A-Z]|[A-Z]{2}[a-z])|[a-z]{12})"""
_WRAPPER = r"(?:String::from|new String|Secret(?:Str|::new)?|Some|Field|Buffer\.from|encode)"
_TYPE = r"(?:&(?:'static )?)?[\w.]+(?:[<\[][\w ,|]*[>\]])?\??(?: \| \w+)?"
_NAME_FIELD = rf"(?:name|key|type){_CLOSE} *[:=] *(?:{QUOTE})?[\w./:-]*?"
_VALUE_FIELD = rf"(?:{QUOTE})?(?:parameter|android:)?value{_CLOSE} *[:=] *"
_BETWEEN_FIELDS = rf"(?:{QUOTE})?,?(?:{NEXT_LINE}| *)"
_TYPE_FIELD = rf"(?:(?:{QUOTE})?type{_CLOSE} *[:=] *(?:{QUOTE})?\w+{_BETWEEN_FIELDS})?"


def _named(regex: str, hit: str, miss: str, setting: Setting, cue: str = "") -> Pattern:
    return Pattern(f"(?i){regex}", Kind.LABELLED, hit, miss, cue and f"(?i){cue}", setting)


PATTERNS = (
    _named(rf"{_CLEAR_NAME}{_ASSIGN}{_VALUE}", "DB_PASS=hunter2", "Token: cfg.Token", Setting.CODE),
    # These names are common in code, so RE2 itself passes over their short values.
    _named(
        rf"{_NAME}(?: \d)?{_ASSIGN}{_LONG_VALUE}",
        "SIGNING_KEY=¶",
        'key: "settings.appearance"',
        Setting.CODE,
    ),
    _named(
        rf"{_NAME}(?:\??: *{_TYPE}| (?:as )?string| \{{ get; (?:set|init); \}}) *= *{LITERAL}",
        'password: str = "§"',
        'password: str = ""',
        Setting.CODE,
    ),
    _named(
        rf"{_NAME}(?:{QUOTE}[)\]]?)? *(?:\|\|=?|\?\?=?|\?:| or |\) \{{) *{LITERAL}",
        "process.env.JWT_SECRET || '§'",
        "process.env.JWT_SECRET || ''",
        Setting.CODE,
    ),
    _named(
        rf"{_CLEAR_NAME}(?:(?:: *{_TYPE})? *[=:] *{_WRAPPER}\((?:default=)?|\{{| \| default "
        rf"|: \{{\{{ \S+ \| default ){LITERAL}",
        'let password = String::from("§");',
        'password = input("Password: ")',
        Setting.CODE,
        cue=rf"{_WRAPPER}\((?:default=)?{QUOTE}|(?:word|key|token|secret)\{{|\| default ",
    ),
    _named(
        rf"{_CLEAR_NAME}(?:%3D|%22%3A%22|&quot;: ?&quot;|=&quot;)([\w.~!@+/-]+)",
        "password%3D§%26user%3Dme",
        "token%3Dnull",
        Setting.DATA,
    ),
    _named(rf"\$\{{\w*?{_NAME}:[-=]?()", "${DB_PASS:-§}", "${DB_PASS:-$OTHER}", Setting.DATA),
    _named(
        rf"{_NAME}{QUOTE}\]?(?:{QUOTE})?\)?, *(?:default *= *)?{LITERAL}{_NOT_A_WORD}",
        "define('DB_PASSWORD', '§');",
        '["password", "username"]',
        Setting.PROSE,
    ),
    _named(
        rf"{_NAME}(?:{QUOTE}\)\.(?:fill|type|send_?keys))?\({LITERAL}",
        'config.setPassword("§")',
        'getSecret("database")',
        Setting.PROSE,
    ),
    _named(
        rf"{_NAME_FIELD}{_NAME}{_BETWEEN_FIELDS}{_TYPE_FIELD}{_VALUE_FIELD}()",
        "- name: API_TOKEN\n  value: §",
        '{"name": "TOKEN_URL", "value": "/oauth2/token"}',
        Setting.CODE,
        cue=rf"{_NAME}{_BETWEEN_FIELDS}{_TYPE_FIELD}{_VALUE_FIELD}",
    ),
    Pattern(
        rf"(?i)value{QUOTE}: *{QUOTE}([^\s\"'\\]+){_BETWEEN_FIELDS}{QUOTE}(?:name|key){QUOTE}: *"
        rf"{QUOTE}[\w.-]*(?:password|secret|token|_key){QUOTE}",
        Kind.PASSWORD,
        '{"value": "§", "name": "API_TOKEN"}',
        '{"value": "refresh", "name": "grant_token"}',
        cue=rf"(?i)value{QUOTE}:",
        setting=Setting.PROSE,
    ),
    _named(
        rf"variable {QUOTE}\w*?{_NAME}{QUOTE} \{{[^{{}}]*?default *= *{LITERAL}",
        'variable "db_password" {\n  default = "§"\n}',
        'variable "db_password" {\n  default = null\n}',
        Setting.CODE,
        cue=rf"variable {QUOTE}",
    ),
    _named(
        rf"{_NAME}(?:{QUOTE}| \w+={STRING})?>(?:{NEXT_LINE})?(?:<!\[CDATA\[|<value>)?"
        r"([^\s<>]+?)(?:\]\]>)?(?:\s|\\n)*</",
        "<password>§</password>",
        "<password>${env.PASSWORD}</password>",
        Setting.DATA,
        cue=rf"{_NAME}(?:{QUOTE}| \w+={STRING})?>",
    ),
    _named(
        rf"{_NAME}</key>(?:{NEXT_LINE})?<string>([^<\n]+)<",
        "<key>APIKey</key>\n<string>§</string>",
        "<key>APIKey</key>\n<string>$(API_KEY)</string>",
        Setting.DATA,
        cue="</key>",
    ),
    _named(
        rf"{_NAME}{_CLOSE} *(?:: *[|>][+-]?|[:=]){NEXT_LINE}(?:{LITERAL}|()[\w+/.-]{{12}})",
        "password:\n  §",
        "password:\n  description: The password",
        Setting.PROSE,
        cue=rf"{_NAME}{_CLOSE} *(?:: *[|>][+-]?|[:=]) *(?:[\r\n]|\\+[rn])",
    ),
    _named(
        rf"{_NAME}: *[|>][+-]?{NEXT_LINE}()",
        "password: >-\n  hunter2",
        "password: >-\n  ${DB_PASSWORD}",
        Setting.CODE,
        cue=rf"{_NAME}: *[|>]",
    ),
    _named(
        rf"{_NAME}(?:\*\*|`)? +\| +()[^\s|]+ +\|",
        "| API key | § |",
        "| password | The user's password |",
        Setting.PROSE,
        cue=rf"{_NAME}(?:\*\*|`)? +\| ",
    ),
    _named(
        rf"(?:^|[\s\"']|\\[nt])--?[\w-]*?{_NAME} +()[^\s-]",
        "deploy --token § --fast",
        "deploy --token <token>",
        Setting.DATA,
        cue=rf"-[a-z]*{_NAME} +[^\s-]",
    ),
    _named(
        rf"{EDGE}(?:(?-i:ENV|ARG)|#define|setx|setenv|set -\w+|config(?:ure)? set) +"
        rf"[\w./:-]*?{_NAME}{SPACE}+()",
        "ENV API_TOKEN §",
        "ENV API_TOKEN $API_TOKEN",
        Setting.CODE,
        cue="(?:(?-i:ENV|ARG)|#define|setx|setenv|set -\\w+|config(?:ure)? set) ",
    ),
    # In a sentence, or a file of settings without signs, the value must have more than words.
    _named(
        rf"((?:password|passphrase|passwd|secret|token|key)\d?)(?:\*\*)?"
        r"(?: (?:is|was|to|is now|-|[057]|\([\w ]+\):"
        r"|(?:is )?(?:generated )?for [\w@.-]+(?: is|:)):?)?"
        rf"{SPACE}+()(?:{QUOTE}|\*\*)?(?:[\w@$!#%+/-]*\d|[\w+/-]{{14}})",
        "the password is hunter2",
        "the password is case-insensitive",
        Setting.PROSE,
        cue=rf"pass(?:word|phrase|wd)\S*{SPACE}|(?:secret|token|key)(?:\*\*)?"
        rf"(?: (?:is|was|to|for|[(])|{SPACE}+\S*(?:\d|(?-i:[a-z][A-Z])))",
    ),
)
