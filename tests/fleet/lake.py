"""One prefix of the test bucket, and the Trino schema over it."""

import json
import re
from pathlib import Path

from tests.fleet.cluster import AWS, BUCKET, S3, TRINO

README = (Path(__file__).parents[2] / "README.md").read_text()
README_QUERY = re.search(r'beacon query "([^"]+)"', README)[1]


class Lake:
    def __init__(self, home, name):
        from obstore.store import S3Store

        self.home = home
        self.location = f"s3://{BUCKET}/{name}"
        self.url = f"{TRINO}/hive/{name}"
        self.objects = S3Store.from_url(
            self.location,
            endpoint=S3,
            access_key_id=AWS["AWS_ACCESS_KEY_ID"],
            secret_access_key=AWS["AWS_SECRET_ACCESS_KEY"],
            client_options={"allow_http": True},
        )

    def init(self):
        self.home.run("fleet", "init", "--trino", self.url, "--location", self.location)

    def compact(self):
        self.home.run("fleet", "compact", "--location", self.location, env=AWS)

    def files(self):
        return {file["path"]: file["size"] for file in self.objects.list().collect()}

    def on_trino(self, sql):
        return json.loads(self.home.run("query", "--trino", self.url, sql, "--format=json").stdout)

    def in_duckdb(self, sql):
        done = self.home.run("query", "--from", self.location, sql, "--format=json", env=AWS)
        return json.loads(done.stdout)
