"""Works out which project a folder belongs to.

A project is named by its repository's remote, as in `github.com/acme/shop`. Without a remote, it is
named by the path of the main worktree, and outside a repository by the folder's own path.

`checkouts.py` reads what is on disk, and `inference.py` adds what other sessions say. Nothing here
runs a program. The hook loads these modules, so they use only the standard library.
"""
