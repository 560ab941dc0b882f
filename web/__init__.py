"""The dashboard: pages and JSON routes that call the same functions as the commands.

`app.py` lists the routes, `auth.py` checks each request, and `pages/` and `api.py` answer most of
them. The `terminal_*.py` modules, `websocket.py` and `workspace.py` run agents in the page.

Every request needs the token. A route reads what it needs, closes the store, and then renders.
Whatever came from a transcript is shown only as text, and nothing is loaded from the network.
"""
