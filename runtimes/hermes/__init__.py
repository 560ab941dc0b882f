"""Support for Hermes Agent, by Nous Research. `reader` reads its database."""

from ..base.spec import Launcher, Runtime

RUNTIME = Runtime(
    name="hermes",
    harness="hermes",
    title="Hermes",
    default_root=".hermes",
    moved_by=(("HERMES_HOME", ""),),
    root_flag="--data-dir",
    status_paths=(("data_dir", ""), ("sqlite_path", "state.db")),
    run_against="0.19.0",
    reads="SQLite; subagents and undone turns. Tokens are one total for each session",
    aliases=("hermes_agent",),
    launcher=Launcher(
        harness="hermes",
        binary="hermes",
        home_page="https://github.com/NousResearch/hermes-agent",
        start="--tui ...",
        resume="--resume {id} ...",
        environment=(("HERMES_YOLO_MODE", ""),),
    ),
)
