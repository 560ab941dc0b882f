"""Support for OpenCode.

`reader` reads its sessions. `plugin.js` sends live events, which `hooks` maps.
"""

from ..base.spec import Launcher, Runtime

RUNTIME = Runtime(
    name="opencode",
    harness="opencode",
    title="OpenCode",
    default_root=".local/share/opencode",
    moved_by=(("XDG_DATA_HOME", "opencode"),),
    other_variables=("OPENCODE_DB",),
    root_flag="--data-dir",
    status_paths=(
        ("data_dir", ""),
        ("sqlite_path", "opencode.db"),
        ("legacy_storage_dir", "storage"),
    ),
    unit="traces",
    run_against="1.19.5, 1.1.53",
    handoff_flag="--opencode-dir",
    reads="SQLite and the older JSON folders; subagents. From the format: 2.x tables, reverts",
    aliases=("open_code",),
    launcher=Launcher(
        harness="opencode",
        binary="opencode",
        start="... --prompt {prompt}",
        resume="--session {id} ...",
        prompt_flags="--prompt",
        takes_positional_prompt=False,
        runs_tools_unasked=True,
        reopens_subagents=True,
        install="npm install -g opencode-ai",
        run_against="1.19.5",
    ),
)
