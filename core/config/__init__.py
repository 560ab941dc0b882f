"""The settings in `config.toml`: their shape, their defaults, and messages for mistakes."""
