"""Readers that turn trackers' files into the engine's import records, and the loop that sends them.

docs/import.md describes the records. What is done with them is decided in sql/functions/import/.
"""
