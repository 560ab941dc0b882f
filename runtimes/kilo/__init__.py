"""Support for Kilo, a fork of OpenCode that keeps its sessions in the same format."""

from ..base.spec import Launcher, Runtime

RUNTIME = Runtime(
    name="kilo",
    harness="kilo",
    title="Kilo",
    default_root=".local/share/kilo",
    moved_by=(("XDG_DATA_HOME", "kilo"),),
    other_variables=("KILO_DB",),
    root_flag="--data-dir",
    status_paths=(
        ("data_dir", ""),
        ("sqlite_path", "kilo.db"),
        ("legacy_storage_dir", "storage"),
    ),
    unit="traces",
    run_against="7.7.9",
    reads="SQLite, as for OpenCode",
    aliases=("kilo_code",),
    launcher=Launcher(
        harness="kilo",
        binary="kilo",
        start="... --prompt {prompt}",
        resume="--session {id} ...",
        prompt_flags="--prompt",
        takes_positional_prompt=False,
        reopens_subagents=True,
        install="npm install -g @kilocode/cli",
    ),
)
