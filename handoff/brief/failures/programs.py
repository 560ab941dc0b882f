"""Lists the programs that check something, those that look something up, and those that wrap."""

import re
from typing import Literal, NamedTuple

Kind = Literal[
    "test", "lint", "format", "types", "build", "all", "install",
    "commit", "merge", "push", "pull request", "ci", "other",
]  # fmt: skip
"""What a command does. `all` is a task such as `check`, which may run checks of any kind."""

CODE_CHECKS: tuple[Kind, ...] = ("test", "lint", "format", "types", "build", "all")


class Tool(NamedTuple):
    kind: Kind
    language: str | None


def _names(text: str) -> list[str]:
    """Split a list of names. A `+` stands for the space before a subcommand."""
    return [name.replace("+", " ") for name in text.split()]


_TOOLS: dict[str | None, dict[Kind, str]] = {
    "go": {
        "test": "go+test gotestsum",
        "lint": "go+vet golangci-lint+run staticcheck govulncheck",
        "build": "go+build go+install",
        "install": "go+get go+mod+tidy go+mod+download",
    },
    "python": {
        "test": "pytest py.test unittest tox nox manage.py+test",
        "lint": "ruff ruff+check flake8 pylint",
        "format": "ruff+format black isort",
        "types": "mypy pyright basedpyright ty+check",
        "install": "pip+install pip3+install uv+sync uv+add uv+pip+install poetry+install",
    },
    "javascript": {
        "test": "jest vitest mocha ava playwright+test cypress+run bun+test deno+test node+--test",
        "lint": "eslint oxlint stylelint knip biome+check biome+lint biome+ci deno+lint next+lint",
        "format": "prettier biome+format",
        "types": "tsc vue-tsc tsgo svelte-check deno+check",
        "build": "vite+build next+build bun+build webpack tsup",
        "install": "npm+install npm+i npm+ci pnpm+install pnpm+i pnpm+add yarn+install yarn+add "
        "bun+install bun+add",
    },
    "rust": {
        "test": "cargo+test cargo+nextest+run",
        "lint": "cargo+clippy",
        "format": "cargo+fmt",
        "build": "cargo+build cargo+check",
    },
    "dotnet": {"test": "dotnet+test", "format": "dotnet+format", "build": "dotnet+build"},
    "ruby": {"test": "rspec rails+test", "lint": "rubocop", "install": "bundle+install"},
    "php": {"test": "phpunit pest artisan+test", "types": "phpstan"},
    "elixir": {"test": "mix+test", "build": "mix+compile"},
    "swift": {"test": "swift+test", "build": "swift+build"},
    "dart": {"test": "dart+test flutter+test", "lint": "dart+analyze flutter+analyze"},
    "c": {"test": "ctest", "build": "cmake+--build ninja"},
    "shell": {"test": "bats", "lint": "shellcheck"},
    "docker": {"build": "docker+build docker+compose+build"},
    "markdown": {"lint": "markdownlint markdownlint-cli2"},
    None: {
        "lint": "pre-commit+run",
        "commit": "git+commit",
        "merge": "git+merge git+rebase git+cherry-pick git+pull git+revert git+am git+stash+pop",
        "push": "git+push",
        "pull request": "gh+pr+create gh+pr+merge glab+mr+create glab+mr+merge",
        "ci": "gh+pr+checks gh+run+watch glab+ci+status",
    },
}
TOOLS = {
    name: Tool(kind, language)
    for language, kinds in _TOOLS.items()
    for kind, names in kinds.items()
    for name in _names(names)
}

TASK_RUNNERS: dict[str, str | None] = {
    **dict.fromkeys(_names("make gmake just mise task bazel")),
    **dict.fromkeys(_names("npm pnpm yarn bun turbo nx lerna"), "javascript"),
    **dict.fromkeys(_names("gradle gradlew mvn mvnw sbt"), "java"),
    "rake": "ruby",
    "composer": "php",
    "poe": "python",
}
"""The programs that run named tasks, each with the language that it is limited to."""

_TASK_WORDS: dict[Kind, str] = {
    "types": "typecheck typechecks types type tsc mypy pyright",
    "test": "test tests spec specs e2e coverage pytest jest vitest unittest",
    "lint": "lint vet clippy eslint ruff biome checkstyle",
    "format": "fmt format prettier spotless",
    "build": "build compile assemble package",
    "all": "check checks verify validate ci all precommit qa",
}
_WORD_OF_A_NAME = re.compile(r"[A-Z]?[a-z0-9]+")

WRAPPERS = frozenset(
    _names(
        "env time timeout gtimeout nice nohup sudo exec stdbuf xvfb-run cross-env dotenv npx bunx "
        "rtk rtk+proxy uvx pnpx if then else elif do while until ! { uv+run "
        "poetry+run pipenv+run pdm+run "
        "hatch+run pipx+run coverage+run bundle+exec mise+exec mise+x npm+exec pnpm+exec pnpm+dlx "
        "yarn+exec yarn+dlx bun+x"
    )
)
INTERPRETERS = frozenset(_names("python sh bash zsh node tsx ts-node ruby perl php bun"))

LOOK_UPS = frozenset(
    _names(
        "ls cat bat head tail less nl wc grep egrep fgrep rg ag find fd tree stat file du df sed "
        "awk cut tr sort uniq jq yq xargs tee diff cmp comm column od xxd hexdump strings base64 "
        "which type command whereis test [ [[ ]] true false : echo printf pwd printenv date uname "
        "whoami id readlink realpath basename dirname ps pgrep lsof ss netstat ping dig nslookup "
        "nc curl wget man shasum sha256sum md5sum sqlite3 psql git gh glab dir get-content "
        "get-childitem select-string select-object test-path go+list go+doc go+env go+version "
        "npm+view npm+ls npm+list npm+info npm+why npm+outdated npm+audit pnpm+list pnpm+ls "
        "pnpm+why pnpm+view yarn+why bun+pm pip+show pip+list cargo+tree cargo+search mise+tasks "
        "mise+ls mise+which docker+ps docker+logs docker+inspect docker+info docker+images "
        "docker+compose+ps docker+compose+logs kubectl+get kubectl+describe kubectl+logs "
        # These change something, but their failure leaves no work to hand over.
        "cd pushd popd export set unset source . sleep wait kill pkill killall mkdir rm rmdir cp "
        "mv ln touch chmod open trap read exit for case esac fi done } break continue gofmt"
    )
)


def kind_of_name(name: str) -> Kind:
    """Return the kind of check that a task's or a script's name suggests."""
    words = {word.lower() for word in _WORD_OF_A_NAME.findall(name)}
    kinds: list[Kind] = [kind for kind, known in _TASK_WORDS.items() if words & {*known.split()}]
    return kinds[0] if kinds else "other"
