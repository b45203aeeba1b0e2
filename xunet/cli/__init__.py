"""Flags and messages."""
