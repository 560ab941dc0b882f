"""From a session's events to the brief: messages, fork points, what matters, and the Markdown.

Everything here takes redacted events and returns values. It touches no file, store or network, and
calls no model, so a brief is the same whether its events came from a transcript or the archive.
"""
