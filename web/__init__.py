"""The dashboard: pages and JSON routes over the same functions that the commands call.

Every request needs the token. A route reads what it needs, lets go of the store, and then renders.
Whatever came from a transcript is only ever text, and nothing is loaded from the network.
"""

from .app import create_app
from .guard import dashboard_token, new_ticket

__all__ = ["create_app", "dashboard_token", "new_ticket"]
