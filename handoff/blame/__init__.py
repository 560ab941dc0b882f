"""Finds the sessions that wrote a commit or a line, by comparing content with their stored edits.

`authors.blame` is the one entry. `repository` only reads, runs no program that the repository
configures, and never asks for the body of a commit's message. `patches` and `edits` reduce both
sides to comparable lines, and `matching` decides who gets each line without any input or output.
"""
