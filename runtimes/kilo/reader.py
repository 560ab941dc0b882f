"""Read Kilo's sessions with OpenCode's reader."""

from ..opencode import reader as opencode

VERSION = opencode.VERSION
discover = opencode.discover
overview = opencode.overview
read = opencode.read
last_activity = opencode.last_activity
glance = opencode.glance
