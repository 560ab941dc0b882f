"""Record a Hermes session's tokens and cost. Hermes keeps only totals, so each is a growing row."""

from collections import defaultdict

from ....core.model.decoding import as_dollars, as_int, as_text
from ....core.model.event import TOKEN_COLUMNS
from ...base.recorder import Recorder
from ...base.sqlite import Row

_COUNTS = (*TOKEN_COLUMNS, "reasoning_tokens")

_Totals = dict[str, float]


def record_usage(out: Recorder, header: Row, model_rows: list[Row]) -> None:
    """Record a total for each model, and for each side task such as a compaction or a title."""
    groups: dict[tuple[str, str], _Totals] = defaultdict(lambda: _totals({}))
    for row in model_rows:
        group = groups[as_text(row.get("task")) or "", as_text(row.get("model")) or ""]
        for name, amount in _totals(row).items():
            group[name] += amount
    # The session's row sums the models of the conversation, and leaves the side tasks out. It may
    # have begun before Hermes counted by model, so the first model gets whatever is unexplained.
    first, *later = [key for key in groups if not key[0]] or [("", "")]
    for name, amount in _totals(header).items():
        rest = amount - sum(groups[key][name] for key in later)
        groups[first][name] = max(groups[first][name], rest)
    for (task, model), totals in groups.items():
        out.position = 2
        out.use_model(header.get("model") if model in ("", "unknown") else model)
        out.usage(
            "total" if (task, model) == first else f"total:{task}:{model}",
            fresh=totals["input_tokens"],
            output=totals["output_tokens"],
            cache_read=totals["cache_read_tokens"],
            cache_write=totals["cache_write_tokens"],
            reasoning=totals["reasoning_tokens"] if "reasoning_tokens" in header else None,
            is_total=True,
            cost=round(totals["cost"], 9),
        )


def _totals(row: Row) -> _Totals:
    cost = as_dollars(row.get("actual_cost_usd")) or as_dollars(row.get("estimated_cost_usd"))
    return {"cost": cost or 0, **{name: as_int(row.get(name)) or 0 for name in _COUNTS}}
