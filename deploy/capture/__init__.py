"""Live capture's footing in each agent: hooks, plugins, OTLP settings, and the service.

A change is planned whole before any file is written, and is undone if a step fails. Uninstalling
gives back the earlier bytes of every file that nobody else has changed since.
"""
