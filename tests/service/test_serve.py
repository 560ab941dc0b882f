"""`beacon endpoint serve` as a process. BEACON_TEST_ENDURANCE=1 gives the long forms."""

import http.client
import itertools
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from tests.faults.traffic import served
from tests.support.claude import ClaudeSession
from tests.support.server import log_request, serving

KILLS, HELD_SECONDS = (50, 60) if os.environ.get("BEACON_TEST_ENDURANCE") else (3, 1)
FREE_PORTS = ("--otlp-grpc-port", 0, "--otlp-http-port", 0)


def send_batch(server, name):
    texts = [f"{name} record {number}" for number in range(20)]
    assert server.post("logs", log_request(*texts)).status == 200
    return texts


def stored_texts(home):
    return [row["message_text"] for row in home.query("SELECT message_text FROM events")]


def test_health_reports_the_queue_and_the_last_commit(home):
    with serving(home) as server:
        assert server.health()["last_commit"] is None
        sent = send_batch(server, "first")
        health = server.wait_until(lambda health: health["last_commit"])
        assert (health["status"], health["queue_depth"], health["queue_bytes"]) == ("ok", 0, 0)
        send_batch(server, "first")
        server.drained()
    assert server.process.returncode == 0
    assert sorted(stored_texts(home)) == sorted(sent)


def test_the_runtimes_stores_are_watched_unless_told_not_to(home):
    ClaudeSession(home, "polled").prompt("Add a discount").save()
    prompts = "SELECT prompt_text FROM events WHERE prompt_text IS NOT NULL"
    for sync, expected in ((False, []), (True, [{"prompt_text": "Add a discount"}])):
        with serving(home, sync=sync) as server:
            send_batch(server, f"sync {sync}")
            server.wait_until(lambda health: health["last_commit"])
            server.process.send_signal(signal.SIGINT)
            assert server.process.wait(30) == 0
        assert home.query(prompts) == expected


def test_a_port_in_use_names_the_flag_that_moves_it(home):
    with serving(home) as first:
        for kind, port in (("grpc", first.grpc_port), ("http", first.http_port)):
            flag = f"--otlp-{kind}-port"
            error = home.run("endpoint", "serve", *FREE_PORTS, flag, port, code=1).stderr
            assert f"port {port} of 127.0.0.1: Address already in use" in error
            assert flag in error


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
def test_an_address_beyond_loopback_is_not_bound_without_a_token(home, host):
    done = home.run("endpoint", "serve", *FREE_PORTS, "--host", host, code=1)
    assert "--token-file" in done.stderr


def test_an_empty_token_file_does_not_leave_the_ports_open(home):
    empty = home.write("token", "\n")
    done = home.run("endpoint", "serve", *FREE_PORTS, "--token-file", empty, code=1)
    assert f"{empty} is empty" in done.stderr


def test_killing_the_server_under_load_loses_no_acknowledged_record(home):
    acknowledged = []

    def send_until_killed(server, name):
        for number in itertools.count():
            try:
                acknowledged.extend(send_batch(server, f"{name} batch {number}"))
            except (OSError, http.client.HTTPException):
                return
            time.sleep(0.01)

    for life in range(KILLS):
        with ThreadPoolExecutor() as pool, serving(home) as server:
            acknowledged.extend(send_batch(server, f"life {life}"))
            senders = [pool.submit(send_until_killed, server, f"{life}.{n}") for n in range(2)]
            time.sleep(random.uniform(0.05, 1.5))
            server.process.kill()
            for sender in senders:
                sender.result()
    home.run("sync")
    texts = stored_texts(home)
    print(f"{len(acknowledged):,} records were acknowledged, and {len(texts):,} are stored")
    assert len(acknowledged) > 20 * KILLS
    assert set(acknowledged) - set(texts) == set()
    assert len(texts) == len(set(texts))


def test_records_are_stored_while_a_shell_holds_the_store(home):
    with serving(home) as server:
        sent = send_batch(server, "before")
        server.wait_until(lambda health: health["last_commit"])
        with duckdb.connect(home.store):
            until = time.monotonic() + HELD_SECONDS
            while time.monotonic() < until:
                sent += send_batch(server, f"after {len(sent)}")
                time.sleep(0.1)
            server.drained()
    assert sorted(stored_texts(home)) == sorted(sent)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_rounds_go_on_when_their_log_cannot_be_written(home):
    with open("/dev/full", "w") as log, served(home, stderr=log) as (_, server):
        server.wait_until(lambda _: home.store.exists())
        home.configure("[capture")
        sent = send_batch(server, "during")
        server.wait_until(lambda health: health["status"] == "degraded")
        home.configure("")
        sent += send_batch(server, "after")
        server.drained(20)
    assert sorted(stored_texts(home)) == sorted(sent)
