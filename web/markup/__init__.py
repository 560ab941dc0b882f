"""Turns a transcript's text into HTML that is safe to put on a page, within a limit of time.

`markdown.py` and `code.py` make the HTML. Both libraries use Python's regular expressions, which
can take hours on an unlucky text, and which only a signal to the main thread can stop. They
therefore run in a process of their own, `worker.py`, which the server calls through `client.py`.
`marks.py` marks the words of a search in the result.
"""
