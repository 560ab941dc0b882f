"""The other tests mean something only if their scenes hold work, and their judge can say no."""

import duckdb
import pytest

from tests.faults.conftest import Tally
from tests.faults.plans import Run
from tests.faults.rows import VIEWS
from tests.faults.scenes import backlog, large_import, later_round

pytestmark = pytest.mark.faults


def test_every_view_destination_and_sink_has_rows_to_lose(scene_of):
    names = {row.split()[0] for row in scene_of(later_round).expected}
    assert names == {*VIEWS, "jsonl", "parquet", "otlp", "file", "command", "webhook"}


@pytest.mark.parametrize("lay", [large_import, backlog])
def test_the_large_scenes_are_read_by_workers(scene_of, lay):
    assert any(place.startswith("subprocess.Popen") for place, _ in scene_of(lay).steps)


def test_a_missing_a_changed_and_a_doubled_row_are_each_counted(scene_of, tmp_path):
    scene = scene_of(later_round)
    home = scene.copy(tmp_path)
    Run(home, "sync").succeed()
    Run(home, "forward", "run").succeed()
    with duckdb.connect(home.store) as store:
        store.execute("CREATE TABLE paths AS FROM lineage; DROP VIEW lineage")
        store.execute("ALTER TABLE paths RENAME TO lineage")
        store.execute("DELETE FROM lineage WHERE session_id = 'second'")
        store.execute("UPDATE lineage SET depth = 7 WHERE session_id = 'first'")
        store.execute("INSERT INTO internal.alerts FROM internal.alerts LIMIT 1")
    sent = home.path / "out/alerts.jsonl"
    first, *others, _ = sent.read_text().splitlines(keepends=True)
    sent.write_text("".join([first, first, *others]))
    with pytest.raises(pytest.fail.Exception, match="3 lost, 3 doubled"):
        scene.judge(home, Tally())
