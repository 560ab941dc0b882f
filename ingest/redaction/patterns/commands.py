"""Passwords in the arguments of common commands and functions, and in SQL."""

from .pattern import EDGE, LITERAL, QUOTE, SPACE, STRING, Kind, Pattern, Setting

_ARGUMENTS = r"(?: (?:[^\n|;&\\]|\\+\n|\\\\+n|\\+[^n\\\n])*?)??"
"""The rest of one command, which may go on in the next line."""
_USER = rf"""(?:{QUOTE})?[^\s:"']*:"""
_WORD = r"[^\s|;&-][^\s|;&]*"
_ECHO = r"(?:echo(?: -[ne]+)?|printf(?: \S*%s\S*)?) +"
_READS_A_SECRET = (
    r"(?:sudo(?: -\w+)* -[a-z]*S|--(?:password|passphrase)-(?:stdin|fd)|passwd --stdin"
    r"|--with-token|--with-api-key|secrets? (?:put|set|create)|vercel env add|kinit)"
)


def _argument(command: str, before: str, hit: str, miss: str) -> Pattern:
    """Return the pattern for a password that follows `before` in the arguments of a command."""
    regex = rf"{EDGE}(?:{command})(?:\.exe)?{_ARGUMENTS} {before}()[^\s-]"
    return Pattern(regex, Kind.PASSWORD, hit, miss, cue=rf"(?:{command})(?:\.exe)? ")


PATTERNS = (
    _argument(
        "(?:mysql|mariadb)(?:-?(?:dump|admin|import|check|sh))?|7za?|(?:un)?rar",
        "-p",
        "mysql -u root -p§ shop",
        "mysql -u root -p shop",
    ),
    _argument(
        "(?:docker|podman|nerdctl|buildah|skopeo|oras|registry|az|oc|cf) login"
        "|mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell|twine upload",
        "-p +",
        "docker login -u me -p § registry.test",
        "docker login -u me -p $PASSWORD registry.test",
    ),
    _argument(
        "sqlcmd|bcp|osql|mosquitto_[ps]ub|ipmitool|(?:un)?zip",
        "-P +",
        "sqlcmd -S db -U sa -P '§'",
        "sqlcmd -S db -U sa -P <password>",
    ),
    _argument("(?:redis|valkey)-cli", "(?:-a|AUTH|auth) +", "redis-cli -a § ping", "redis-cli -a"),
    _argument(
        "ldap(?:search|add|modify|delete|whoami|passwd)|security add-(?:generic|internet)-password",
        "-w +",
        "ldapsearch -D cn=admin -w §",
        "ldapsearch -D cn=admin -W people",
    ),
    _argument("openssl|nuget push", "-[kK] +", "openssl enc -k §", "openssl req -key site.key"),
    _argument(
        "openssl",
        rf"-pass(?:in|out|word)? +(?:{QUOTE})?pass:",
        "openssl rsa -passin pass:§",
        "openssl rsa -passin env:PASSWORD",
    ),
    _argument(
        "secret set|create-secret|put-secret-value|update-secret",
        "(?:--body|-b|--value|--secret-string)[ =]+",
        "gh secret set DEPLOY --body §",
        'gh secret set DEPLOY --body "$VALUE"',
    ),
    _argument(
        "put-parameter",
        "--value[ =]+",
        "aws ssm put-parameter --name /db --value §",
        "aws ssm put-parameter --name /region --value north",
    )._replace(kind=Kind.TOKEN),
    _argument(
        "smbclient|rpcclient", r"-U *[^\s%]+%", "smbclient //a/b -U me%§", "smbclient //a/b -U me"
    ),
    _argument("net use", r"/user:\S+ +", "net use Z: /user:me §", "net use Z: /user:me *"),
    _argument("net user", rf"{_WORD} +", "net user me § /add", "net user me /delete"),
    _argument("ssh-keygen", "-[NP] +", "ssh-keygen -N '§'", "ssh-keygen -N '' -f id"),
    _argument("lftp", r"-u +[^\s,]+,", "lftp -u me,§ a.test", "lftp -u me a.test"),
    _argument("xfreerdp|cmdkey", "/p(?:ass)?:", "xfreerdp /p:§ /v:box", "xfreerdp /port:3389"),
    _argument("ACL SETUSER", ">", "ACL SETUSER app on >§", "ACL SETUSER app on nopass"),
    _argument("nmcli", "password +", "nmcli d wifi connect a password §", "nmcli d wifi list"),
    _argument("https?|xh", f"(?:-a|--auth) +{_USER}", "http -a me:§ a.test", "http -a me a.test"),
    Pattern(
        rf"{EDGE}curl{_ARGUMENTS} (?:-[a-zA-Z]*[uU] *|--(?:proxy-)?user[ =]+)"
        r"""(?:\\*"[^\n":]*:([^\n"\\]+)\\*"|'[^\n':]*:([^\n']+)'|[^\s:]*:())""",
        Kind.PASSWORD,
        "curl -u ann:§ a.test",
        "curl -u ann:$PASSWORD a.test",
        cue="curl ",
    ),
    Pattern(
        rf"{EDGE}curl{_ARGUMENTS} (?:-[a-zA-Z]*b *|--cookie[ =]+)"
        r"""(?:\\*"([^\n"=]*=[^\n"\\]*)\\*"|'([^\n'=]*=[^\n']*)'|([\w.-]+=[^\s"'\\]+))""",
        Kind.TOKEN,
        "curl -b 'sid=§' a.test",
        "curl -b cookies.txt a.test",
        cue="curl ",
    ),
    Pattern(
        rf"(?:sshpass +-p *|htpasswd +-[a-zA-Z]*n[a-zA-Z]* +{_WORD} +"
        rf"|htpasswd(?: +-[a-mo-zA-Z]+)+ +{_WORD} +{_WORD} +|mysqladmin(?: -\S+| root)* password +"
        rf"|rabbitmqctl (?:add_user|change_password) +{_WORD} +|wpa_passphrase +{_WORD} +)()[^\s-]",
        Kind.PASSWORD,
        "sshpass -p § ssh me@box",
        "sshpass -e ssh -p 2222 me@box",
        cue="sshpass |htpasswd |mysqladmin |rabbitmqctl |wpa_passphrase ",
    ),
    Pattern(
        rf"(?:(?:vault (?:login|operator unseal)|config set --secret \S+|secrets? set +{_WORD}"
        r"|> AUTH(?: default)?|snmp-server community) +|sonar\.login=)()[^\s-]",
        Kind.TOKEN,
        "vault login §",
        "vault login -method=oidc",
        cue="vault (?:login|operator)|set --secret|secrets? set |> AUTH |snmp-server|sonar\\.login",
    ),
    Pattern(
        r"""(?:(?:sqlplus|expdp|impdp)(?: -\w+)* |jdbc:oracle:\w+:)"""
        r"""\w+/(?:([^\s"'\\]+)@|([^\s@"'\\]+))""",
        Kind.PASSWORD,
        "sqlplus scott/§@orcl",
        "sqlplus / as sysdba",
        cue="sqlplus |(?:ex|im)pdp |jdbc:oracle",
    ),
    Pattern(
        rf"{_ECHO}()(?:{STRING}|{_WORD}) *\|[^\n|;&]*?{_READS_A_SECRET}",
        Kind.PASSWORD,
        "echo § | sudo -S apt update",
        "echo finished | sudo tee status",
        cue=_READS_A_SECRET,
    ),
    Pattern(
        rf"{_READS_A_SECRET}[^\n|;&<]*<<< *()",
        Kind.PASSWORD,
        "sudo -S true <<< '§'",
        'sudo -S true <<< "$PASSWORD"',
        cue="<<<",
    ),
    Pattern(
        rf"""{_ECHO}{_USER}([^\s"'\\]+)(?:{QUOTE})? *\| *(?:sudo )?chpasswd""",
        Kind.PASSWORD,
        'echo "me:§" | chpasswd',
        'echo "me:$PASSWORD" | chpasswd',
        cue="chpasswd",
    ),
    Pattern(
        rf"(?i)ConvertTo-SecureString(?: -(?:String|AsPlainText|Force))* +{LITERAL}",
        Kind.PASSWORD,
        'ConvertTo-SecureString "§" -AsPlainText',
        "ConvertTo-SecureString $plain -AsPlainText",
        cue="(?i)-SecureString",
    ),
    Pattern(
        rf"(?i)identified(?: with \w+)? by(?: password)?{SPACE}+()",
        Kind.PASSWORD,
        "CREATE USER app IDENTIFIED BY '§'",
        "A session is identified by its id.",
        cue="(?i)identified (?:with|by)",
        setting=Setting.PROSE,
    ),
    Pattern(
        rf"(?:(?:IDENTIFIED(?: WITH \w+)? BY|PASSWORD(?: FOR \S+ =)?|(?i:with password)) +"
        rf"|PASSWORD\(){LITERAL}",
        Kind.PASSWORD,
        "ALTER ROLE app PASSWORD 'swordfish'",
        "ALTER ROLE app PASSWORD NULL",
        cue=r"IDENTIFIED |PASSWORD[ (]|(?i:with password)",
    ),
    Pattern(
        r"(?:(?:[aA]uth(?: *= *)?|Credentials?|\.login|\.authenticate|\.basic|UserPassword)\("
        rf"|getConnection\([^\n,]+, *|mysqli(?:_connect)?\([^\n,]+, *|new PDO\([^\n,]+, *)"
        rf"(?:{STRING}|[\w$]+), *{LITERAL}",
        Kind.PASSWORD,
        'requests.get(url, auth=("me", "§"))',
        'requests.get(url, auth=("me", password))',
        cue=r"(?:[aA]uth(?: *= *)?|Credentials?|\.login|\.authenticate|\.basic|UserPassword"
        r"|getConnection|mysqli(?:_connect)?|new PDO)\(",
        setting=Setting.PROSE,
    ),
    Pattern(
        rf"jwt\.(?:sign|verify|encode|decode)\((?:\w+|\{{[^\n{{}}]*\}}), *{LITERAL}",
        Kind.TOKEN,
        'jwt.sign(payload, "§")',
        "jwt.sign(payload, secret)",
        cue=r"jwt\.",
    ),
)
