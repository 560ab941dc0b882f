"""Live capture's footing in each agent: hooks, plugins, OTLP settings, and the service.

A change is planned whole before any file is written, and is undone if a step fails. Uninstalling
gives back the earlier bytes of every file that nobody else has changed since.
"""

from .inspection import Part, inspect, installed_ports, repair

__all__ = ["Part", "inspect", "installed_ports", "repair"]
