"""Keys that have a vendor's well-known prefix or shape. A prefix is public, so it is kept."""

from .pattern import EDGE, Kind, Pattern

_WORD = r"[A-Za-z0-9_-]"
_ALNUM = r"[A-Za-z0-9]"


def _prefixed(prefixes: str, rest: str, hit: str, miss: str, edge: str = "") -> Pattern:
    cue = "|".join(prefixes.split())
    return Pattern(f"{edge}(?:{cue})({rest})", Kind.PREFIXED, hit, miss, cue)


PATTERNS = (
    _prefixed("gh[pousr]_", rf"{_ALNUM}{{16,}}", "ghp_§", "ghp_" + "x" * 36),
    _prefixed(
        r"""github_pat_ gl(?:pat|dt|rt|ptt|cbt|ft|ffct|imt|agent|oas|soat)- GR1348941 ya29\.
        hv[sbr]\. dp\.(?:pt|st|sa|ct)\. dt0c01\. pscale_(?:tkn|pw|oauth)_ \.atlasv1\.""",
        rf"{_WORD}{{16,}}(?:\.{_WORD}{{2,}})*|\w+\.{_WORD}{{16,}}",
        "glpat-§",
        "glpat-your-token-goes-here",
    ),
    _prefixed(
        """xox[a-z]- xapp- pplx- lsv2_ pcsk_ do[opr]_v1_ shp(?:at|ca|pa|ss)_ lin_(?:api|oauth)_ gsk_
        bcn_ GOCSPX- dckr_(?:pat|oat)_ glsa_ sntryu_ PMAK- HRKU- rubygems_ xkeysib- xsmtpsib-
        sq0(?:atp|csp)- shippo_(?:live|test)_ duffel_(?:live|test)_ FLWSECK(?:_TEST)?- CLOJARS_
        sb_secret_ tskey- nvapi- tvly- figd_ sha256~ AGE-SECRET-KEY-1 fio-u- rdme_ api_org_ AVNS_
        sm_[aps]at_ bkua_ CCIPAT_ wandb_v1_ pat-(?:na|eu)1-""",
        rf"{_WORD}{{16,}}|\d{_WORD}{{9,}}",
        "GOCSPX-§",
        "xoxb-your-bot-user-token",
    ),
    _prefixed(
        r"[rs]k_(?:live|test|prod)_ whsec_", r"[A-Za-z0-9+/=]{10,}", "whsec_§", "whsec_placeholder"
    ),
    _prefixed("A[KS]IA", "[A-Z0-9]{16,}", "AKIA" + "Q7" * 8, "AKIA" + "X" * 16),
    _prefixed("AIza", rf"{_WORD}{{30,}}", "AIza§", "AIzaSy..."),
    # These prefixes are short enough to end an ordinary word, or to occur in base64.
    _prefixed(
        "npm_ hf_ r8_ xai- ntn_ pnu_ pul- sbp_ nfp_ rnd_ phx_ p8e- ico- csk- secret_ key-",
        rf"{_ALNUM}{{28,}}",
        "npm_§",
        "npm_config_registry",
        EDGE,
    )._replace(kind=Kind.KEY),
    _prefixed("sk- pypi- sgp_ fo1_", rf"{_WORD}{{16,}}", "sk-§", "sk-add-frost-warnings", EDGE),
    _prefixed(
        "glc_ sntrys_ fm2_ fm1[ar]_ ops_eyJ bedrock-api-key- ABSK AKCp cmVmdGtu eyJrIjoi AT[AC]TT3",
        r"[A-Za-z0-9+=_-][A-Za-z0-9+/=_-]{35,}",
        "sntrys_§",
        "glc_token",
        r"(?:^|[^A-Za-z0-9+/]|\\[nrt])",
    ),
    _prefixed("dapi", r"[0-9a-f]{32,}(?:-\d)?", "dapi¶", "dapical", EDGE),
    _prefixed(r"SG\.", rf"{_WORD}{{16,}}\.{_WORD}{{16,}}", "SG.§.§", "MSG.send", EDGE),
    Pattern(rf"\d{{8}}:(AA{_WORD}{{30,}})", Kind.KEY, "bot123456789:AA§", "12345678:AAA", r"\d:AA"),
    Pattern(
        r"([\w~.]{3}\dQ~[\w~.-]{31,})", Kind.KEY, "abc8Q~§", "abc8Q~short", cue=r"\dQ~"
    ),  # This is a client secret of Microsoft Entra.
    Pattern(r"([0-9a-f]{32,})-us\d", Kind.KEY, "¶-us12", "bucket-us1", cue=r"-us\d"),  # Mailchimp
    Pattern(
        rf"\bpat{_ALNUM}{{14}}\.([0-9a-f]{{40,}})",  # Airtable
        Kind.KEY,
        "patA1b2C3d4E5f6G7.¶",
        "pathToTheSettings.json",
        cue=rf"pat{_ALNUM}+\.[0-9a-f]{{8}}",
    ),
)
