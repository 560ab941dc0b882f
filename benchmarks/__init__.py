"""Measures Beacon against its peers on the same work: `make bench ARGS="sync scale"`.

Everything is installed, generated and run under `.bench/`, with a scratch home. Beacon is driven
through its command, as a user installs it. The package is not part of the distribution.
"""
