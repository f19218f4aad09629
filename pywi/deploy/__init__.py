"""Turns the SQL sources into one ordered plan, and applies it.

This package alone imports pglast, which is under the GPL.
"""
