"""One target under atheris: `python -m tests.fuzz.worker TARGET FOLDER [libFuzzer's flags]`.

A fault is saved in `FOLDER/findings`, once for each place that it shows, and the run goes on.
"""

import gc
import re
import signal
import sys
import traceback
from importlib import import_module
from inspect import isfunction
from pathlib import Path
from random import Random
from zlib import crc32

import atheris
import msgspec

from tests.fuzz.mutation import Mutator
from tests.fuzz.targets import PROJECT, TARGETS

MAX_CPU_SECONDS = 5
MAX_INPUT_SIZE = 300_000


class TooSlow(BaseException):
    """Not an `Exception`, so that nothing in Beacon takes it for a bad record."""


def main(name, folder, *flags):
    target = TARGETS[name]
    seeds = list(target.seeds())
    _instrument(target.code())
    corpus, findings = Path(folder, "corpus"), Path(folder, "findings")
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(msgspec.msgpack.encode(seed))
    # Atheris binds `Mutate` only once it is fuzzing.
    mutator = Mutator(seeds, target.code(), lambda data, most: atheris.Mutate(data, most))

    def mutate(data, most, seed):
        files = msgspec.msgpack.decode(data) if len(data) > 1 else seeds[0]
        changed = msgspec.msgpack.encode(mutator.mutate(files, Random(seed)))
        return changed if len(changed) <= most else data

    def run(data):
        if len(data) <= 1:
            return
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
        try:
            stores = crc32(data) % target.lands_one_in == 0 or "-runs=0" in flags
            target.check(msgspec.msgpack.decode(data), stores=stores)
        except (Exception, TooSlow) as fault:
            _save(findings, fault, data)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    signal.signal(signal.SIGPROF, _give_up)
    limits = [f"-max_len={MAX_INPUT_SIZE}", "-len_control=0", "-rss_limit_mb=1024", "-timeout=300"]
    limits.append("-report_slow_units=300")  # It goes by the wall clock.
    arguments = [name, str(corpus), f"-artifact_prefix={findings}/", *limits, *flags]
    atheris.Setup(arguments, run, custom_mutator=mutate)
    atheris.Fuzz()


def _instrument(paths):
    """Only these files guide the search: to instrument all that they import takes seconds."""
    names = (".".join(path.relative_to(PROJECT).with_suffix("").parts) for path in paths)
    files = {import_module(f"beacon.{name}".removesuffix(".__init__")).__file__ for name in names}
    for function in filter(isfunction, gc.get_objects()):
        if function.__code__.co_filename in files:
            atheris.instrument_func(function)


def _give_up(*_):
    raise TooSlow(f"over {MAX_CPU_SECONDS} CPU seconds")


def _save(findings, fault, data):
    frames = traceback.extract_tb(fault.__traceback__)
    place = next(frame for frame in reversed(frames) if "-packages" not in frame.filename)
    kind = re.sub(r"\W", "", type(fault).__name__)
    path = findings / f"{kind}-{Path(place.filename).stem}-{place.lineno}"
    if not path.exists() or len(data) < path.stat().st_size:
        path.write_bytes(data)
        report = "".join(traceback.format_exception(fault, limit=-12))
        path.with_suffix(".txt").write_text(report, errors="backslashreplace")


if __name__ == "__main__":
    main(*sys.argv[1:])
