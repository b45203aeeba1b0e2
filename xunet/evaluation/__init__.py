"""Measuring a redirection model."""
