"""The `beacon` command: parse arguments, call one function, print.

A command's module is imported only when it runs, so an idle sync and a hook start quickly. Every
error exits 1 with one message and no traceback.
"""
