"""Loads threat rules, checks them, compiles them to SQL, and runs them over events.

A rule is data until it is compiled, and its literals reach SQL only as quoted text. A broken rule
is reported with its file and line, and stops no other. A finding's id depends on the rule and the
fact alone, so it is raised once, however often and in whatever order its events arrive.

`files` and `library` find the rules, `document` reads their YAML, and `compiler` compiles them,
with `syntax`, `expression`, `operators` and `fields` for the CEL. `engine` runs them, with
`correlation` and `threshold`. `alerting` keeps the stored alerts up to date, and `lint` runs a
rule's own tests. `pack/` holds the built-in rules.
"""
