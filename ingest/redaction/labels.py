"""Decide from a name, such as `DB_PASS` or `tokenCount`, what kind of secret its value may be."""

import re
from functools import lru_cache

from .patterns.pattern import Kind
from .words import vocabulary, words_in

_PASSWORD = re.compile(
    r"\w*(?:password|passwd|passphrase|passcode|secret|apikey|mnemonic)|passwords|psk|pwd?"
    r"|(?:db|root|bind|admin|user|mysql|store|key|ssh|smtp|mail|wifi|require)?(?:pass|pwd?)"
)
_TOKEN = re.compile(r"\w*(?:token|credentials?|(?:access|secret|private)key)|authorization")
_KEY = re.compile(
    r"\w*key|keys|secrets|tokens|o?auth|salt|hmac|seed|pat|creds?|cookie|phpsessid|jsessionid"
)
_BEFORE_KEY = {
    **dict.fromkeys(("api", "secret"), Kind.PASSWORD),
    **dict.fromkeys(("access", "private", "master", "signing", "encryption", "auth"), Kind.TOKEN),
}
_NOT_SECRET_BEFORE = vocabulary(
    """public pub publishable site cache idempotency partition sort row object foreign dedup dedupe
    page next continuation cursor host project issue item lookup first second single multi render
    has is no show hide use max min num invalid"""
)
_NOT_SECRET_AFTER = vocabulary(
    """file files path dir url uri endpoint name names id ids arn ref env var type kind length len
    size count limit usage budget min max ttl timeout expiry expires expiration at time prefix
    suffix header field label placeholder hint text message error policy pattern regex format
    version algorithm alg method mode provider helper command cmd source store manager service
    enabled required rate index fingerprint address stdin encrypted"""
)
_SAME_AFTER = vocabulary(
    """prod production dev development staging stage test qa local live old new current previous
    primary secondary backup base value data string str plain plaintext raw hex b v confirm
    confirmation"""
)


@lru_cache(4096)
def kind_of_label(name: str) -> Kind | None:
    """Return what a value of this name may be, or None if it is no secret."""
    words = words_in(name)
    for at in reversed(range(len(words))):
        before, after = words[at - 1] if at else "", words[at + 1 :]
        if kind := _kind_of_word(words[at], before):
            if before in _NOT_SECRET_BEFORE or not _NOT_SECRET_AFTER.isdisjoint(after[-1:]):
                return None
            return kind if _SAME_AFTER.issuperset(after) else Kind.KEY
    return None


def _kind_of_word(word: str, before: str) -> Kind | None:
    if word in ("pubkey", "publickey", "hotkey", "monkey"):
        return None
    if _PASSWORD.fullmatch(word):
        return Kind.PASSWORD
    if _TOKEN.fullmatch(word):
        return Kind.TOKEN
    if word == "key":
        return _BEFORE_KEY.get(before, Kind.KEY)
    return Kind.KEY if _KEY.fullmatch(word) else None
