"""The dashboard: pages and JSON routes over the same functions that the commands call.

Every request needs the token. A route reads what it needs, lets go of the store, and then renders.
Whatever came from a transcript is only ever text, and nothing is loaded from the network.
"""
