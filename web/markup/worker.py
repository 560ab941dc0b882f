"""Renders each batch that arrives on standard input, and ends when the server closes it."""

import sys

import msgspec

from .budget import Budget, OutOfTime
from .code import highlighted
from .jobs import Batch, Job, Result
from .markdown import rendered


def main() -> None:
    for line in sys.stdin.buffer:
        batch = msgspec.json.decode(line, type=Batch)
        budget = Budget(batch.seconds)
        results = [_run(job, budget) for job in batch.jobs]
        sys.stdout.buffer.write(msgspec.json.encode(results) + b"\n")
        sys.stdout.buffer.flush()


def _run(job: Job, budget: Budget) -> Result:
    try:
        if job.kind == "markdown":
            return rendered(job.text, budget)
        return Result(highlighted(job.text, job.language, budget))
    except OutOfTime:
        return Result(is_late=True)
    except Exception:
        # A fault in one of some hundred lexers must not cost the page its other texts.
        return Result()


if __name__ == "__main__":
    main()
