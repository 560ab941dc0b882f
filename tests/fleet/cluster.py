"""S3, a Trino coordinator and a worker, on fixed ports of a network that has only loopback."""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.request import urlopen

TRINO = "http://127.0.0.1:8080"
S3 = "http://127.0.0.1:8333"
BUCKET = "fleet"
AWS = {
    "AWS_ACCESS_KEY_ID": "fake-key",
    "AWS_SECRET_ACCESS_KEY": "fake-secret",
    "AWS_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": S3,
    "AWS_ALLOW_HTTP": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
}
CATALOG = f"""connector.name=hive
hive.metastore=file
hive.metastore.catalog.dir=s3://{BUCKET}/metastore
hive.recursive-directories=true
hive.timestamp-precision=MICROSECONDS
hive.security=allow-all
fs.native-s3.enabled=true
s3.endpoint={S3}
s3.region={AWS["AWS_REGION"]}
s3.path-style-access=true
s3.aws-access-key={AWS["AWS_ACCESS_KEY_ID"]}
s3.aws-secret-key={AWS["AWS_SECRET_ACCESS_KEY"]}
"""


@contextmanager
def cluster(programs, folder):
    """`programs` is a conda environment that has seaweedfs and trino-server."""
    interfaces = [name for _, name in socket.if_nameindex()]
    with open("/proc/net/route") as routes:
        assert len(routes.readlines()) <= 1, f"{interfaces} lead out; run `make test-fleet`"
    (folder / "plugin").mkdir()
    (folder / "plugin/hive").symlink_to(programs / "opt/trino-server/plugin/hive")
    commands = {
        "s3": _seaweed(programs, folder / "s3"),
        "coordinator": _trino(programs, folder / "coordinator", 8080, "1G"),
        "worker": _trino(programs, folder / "worker", 8081, "5G"),
    }
    with ExitStack() as stack:
        servers = []
        for name, command in commands.items():
            log = stack.enter_context((folder / f"{name}.log").open("w"))
            server = subprocess.Popen(
                command, cwd=folder / name, env={"HOME": str(folder), **AWS}, stdout=log, stderr=log
            )
            servers.append(stack.enter_context(server))
            stack.callback(server.kill)
        deadline = time.monotonic() + 240
        while not _is_up():
            assert all(server.poll() is None for server in servers), f"see the logs in {folder}"
            assert time.monotonic() < deadline, f"see the logs in {folder}"
            time.sleep(1)
        subprocess.run(
            [programs / "bin/weed", "shell", "-master=127.0.0.1:9333"],
            input=f"s3.bucket.create -name {BUCKET}\n".encode(),
            env={"HOME": str(folder)},
            check=True,
            timeout=60,
        )
        yield


def _seaweed(programs, folder):
    folder.mkdir()
    return [
        *(programs / "bin/weed", "server", "-s3", f"-dir={folder}"),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-volume.max=64"),
        *("-volume.port=8380", "-master.volumeSizeLimitMB=256"),
    ]


def _trino(programs, folder, port, heap):
    is_coordinator = folder.name == "coordinator"
    (folder / "etc/catalog").mkdir(parents=True)
    (folder / "etc/catalog/hive.properties").write_text(CATALOG)
    (folder / "etc/config.properties").write_text(
        f"coordinator={str(is_coordinator).lower()}\n"
        f"http-server.http.port={port}\n"
        f"discovery.uri={TRINO}\n"
        "node.environment=test\n"
        f"node.id={folder.name}\n"
        "node.internal-address=127.0.0.1\n"
        "node.bind-ip=127.0.0.1\n"
        f"plugin.dir={folder.parent / 'plugin'}\n"
        + ("node-scheduler.include-coordinator=false\n" if is_coordinator else "")
    )
    return [
        *(programs / "bin/java", f"-Xmx{heap}", "-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError"),
        *(["-XX:TieredStopAtLevel=1"] if is_coordinator else []),
        "-Dfile.encoding=UTF-8",
        *("-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties"),
        *("-cp", f"{programs}/opt/trino-server/lib/*", "io.trino.server.TrinoServer"),
    ]


def _is_up():
    import trino

    with suppress(OSError, trino.exceptions.Error):
        urlopen(f"{S3}/status", timeout=5).close()
        with trino.dbapi.connect(TRINO, user="test", max_attempts=1) as connection:
            nodes = "SELECT count(*) FROM system.runtime.nodes WHERE state = 'active'"
            return connection.cursor().execute(nodes).fetchall() == [[2]]
    return False
