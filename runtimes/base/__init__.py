"""The parts that every runtime's reader and mappers are built from.

`spec` and `settings` describe an agent, and `reader` is the contract of a reader. `recorder` and
`tools` make the events, so that the same action looks the same from every agent.

A reader finds files with `files`, and reads them with `jsonl`, `documents` or `sqlite`. It never
changes them. Hook mappers build on `hook_recorder`, and OTLP mappers on `otlp_mapper`.
"""
