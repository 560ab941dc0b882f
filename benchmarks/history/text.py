"""Makes random text and ids. All come from one generator, so a change of order changes them all."""

import base64
import random
import string
import uuid
from datetime import datetime

from .vocabulary import CODE, LOGS, NOUNS, PROSE, VERBS

ALNUM = string.ascii_letters + string.digits


class Text:
    """Random identifiers, and text drawn from pools that are filled once."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self._code = [self.fill(CODE) for _ in range(60_000)]
        self._logs = [self.fill(LOGS) for _ in range(30_000)]
        self._prose = [self.fill(PROSE) for _ in range(10_000)]

    def fill(self, templates: list[str]) -> str:
        rng = self.rng
        a, b, c = rng.choices(NOUNS, k=3)
        names = {"a": a, "b": b, "c": c, "A": a.title(), "B": b.title(), "C": c.title()}
        numbers = {"n": rng.randrange(2, 900), "p": rng.randrange(1, 100)}
        digest = f"{rng.getrandbits(32):08x}"
        return rng.choice(templates).format(v=rng.choice(VERBS), h=digest, **names, **numbers)

    def skewed(self, median: float, most: int, sigma: float = 1.1) -> int:
        return max(1, min(most, round(median * self.rng.lognormvariate(0, sigma))))

    def code(self, median: int) -> list[str]:
        return self.rng.choices(self._code, k=self.skewed(median, 1500))

    def log(self, median: int) -> str:
        return "\n".join(self.rng.choices(self._logs, k=self.skewed(median, 550, 1.5)))

    def prose(self, median: int) -> str:
        return " ".join(self.rng.choices(self._prose, k=self.skewed(median, 40, 0.7)))

    def token(self, length: int, alphabet: str = ALNUM) -> str:
        return "".join(self.rng.choices(alphabet, k=length))

    def blob(self, size: int) -> str:
        return base64.b64encode(self.rng.randbytes(size)).decode()

    def uuid4(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def uuid7(self, moment: datetime) -> str:
        millis, rest = f"{int(moment.timestamp() * 1000):012x}", self.uuid4()
        return f"{millis[:8]}-{millis[8:]}-7{rest[15:]}"
