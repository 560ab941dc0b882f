"""Support for Cline, both the command-line program and the editor extension.

`reader` reads its sessions. `plugin.js` sends live events, which `hooks` maps.
"""

from ..base.spec import Launcher, Runtime

RUNTIME = Runtime(
    name="cline",
    harness="cline",
    title="Cline",
    default_root=".cline",
    moved_by=(("CLINE_DIR", ""),),
    root_flag="--cline-dir",
    status_paths=(
        ("cline_dir", ""),
        ("sessions_dir", "data/sessions"),
        ("kanban_workspaces_dir", "kanban/workspaces"),
        ("tasks_dirs", "data/tasks"),
    ),
    handoff_flag="--cline-dir",
    other_folders=tuple(
        f"{settings}/User/globalStorage/saoudrizwan.claude-dev"
        for settings in (
            *(
                f"{system}/{editor}"
                for system in (".config", "Library/Application Support")
                for editor in ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
            ),
            ".vscode-server/data",
            ".cursor-server/data",
        )
    ),
    other_variables=("CLINE_DATA_DIR",),
    run_against="3.0.76, 2.18.0",
    reads="CLI sessions, subagents and older tasks; VS Code's tasks from their format, not run",
    unit="traces",
    launcher=Launcher(
        harness="cline",
        binary="cline",
        start="... -i {safe} {prompt}",
        resume="... --id {id} {safe}",
        safe="--auto-approve false",
        prompt_flags="-i --tui",
        takes_positional_prompt=False,
        cannot_reopen="/tasks/",
        maker="anthropic",
        install="npm install -g cline",
        run_against="3.0.76",
    ),
)
