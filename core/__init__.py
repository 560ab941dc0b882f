"""What every other package shares: the model, the config, the file helpers and the log.

`model/` has the event, its ids and pure functions on them. `config/` reads `config.toml`. `fs/`
says where Beacon's own files are and writes them safely. `errors` and `log` serve all of them.

Nothing here opens the store or a runtime's files. The package imports none of its modules, so that
a command pays only for those it uses.
"""
