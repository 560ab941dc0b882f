"""Hypothesis, seeded, with nothing left on disk."""

import tempfile

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir

_CACHE = tempfile.TemporaryDirectory()
set_hypothesis_home_dir(_CACHE.name)


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.explicit, Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )


def texts_of(*pieces, most=12):
    """Any of the pieces, one after another. Random letters would never spell what matters."""
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)
