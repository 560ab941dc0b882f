"""Threat rules: load, check, compile to SQL, and run over events.

A rule is data until it is compiled, and its literals reach SQL only as quoted text. A broken rule
is reported with its file and line, and stops no other. A finding's id depends on the rule and the
fact alone, so it is raised once, however often and in whatever order its events arrive.
"""
