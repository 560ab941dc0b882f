"""Shows one session to a person, as `beacon show` does. Nothing here changes a file or the store.

`finding.py` chooses the session, `loading.py` reads it from the store or its transcript, and
`folding.py` turns its events into steps. The result is a `page.Page`, which `as_text.py`,
`as_markdown.py` and `as_json.py` format. A page's text is redacted, but may still hold control
characters, so each format removes or escapes them. `timeline.py` gives the same steps to the
dashboard.
"""
