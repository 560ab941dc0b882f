from hypothesis import given
from hypothesis import strategies as st

from beacon.core.config.settings import Capture
from beacon.core.model.event import HANDOFF, Event
from beacon.core.model.marker import marker_for
from beacon.ingest.pipeline import Pipeline
from beacon.ingest.truncation import LONG
from beacon.runtimes.base.recorder import Context, Recorder
from beacon.runtimes.markers import sources_in
from beacon.runtimes.registry import BY_HARNESS
from tests.support.properties import seeded, texts_of

harnesses = st.sampled_from(list(BY_HARNESS))
ids = st.text("aZ09._:-", min_size=1, max_size=200)
# None of these can finish a marker.
noise = texts_of("[", "[beacon-handoff ", "from=pi ", "session=x", " ", "\n", "`", "é", "\0")
PIPELINES = [Pipeline(Capture(retention=retention)) for retention in ("full", "metadata")]


@seeded(100)
@given(st.lists(st.tuples(harnesses, ids, noise), max_size=4), noise)
def test_each_marker_is_found_once_and_in_order_whatever_stands_round_it(claims, before):
    text = before + "".join(marker_for(harness, id) + after for harness, id, after in claims * 2)
    assert sources_in(text) == list(dict.fromkeys(claim[:2] for claim in claims))


@seeded(100)
@given(harnesses, texts_of("a", "]", " ", "\n", "é", "٣", "x" * 199, marker_for("pi", "b"), most=3))
def test_a_marker_names_exactly_its_session_or_is_not_made(harness, session_id):
    marker = marker_for(harness, session_id)
    assert not marker or sources_in(marker) == [(harness, session_id)]


@seeded(100)
@given(harnesses, ids, st.data())
def test_a_marker_that_is_broken_anywhere_links_nothing(harness, session_id, data):
    marker = marker_for(harness, session_id)
    at = data.draw(st.integers(1, len(marker) - 1))
    assert sources_in(marker[:at]) == sources_in(f"{marker[:at]}\n{marker[at:]}") == []


@seeded(40)
@given(harnesses, ids, st.integers(0, 2 * LONG), st.sampled_from(PIPELINES), noise)
def test_a_marker_links_wherever_the_prompt_is_cut(harness, session_id, at, pipeline, before):
    out, filler = Recorder("other", Context("s")), ". " * LONG
    out.prompt("p", f"{filler[:at]} token={before}{marker_for(harness, session_id)}{filler[at:]}")
    events = [item for item in pipeline.process(*out.take()) if isinstance(item, Event)]
    links = [(e.source_harness, e.source_session_id) for e in events if e.action == HANDOFF]
    assert links == [(harness, session_id)]
