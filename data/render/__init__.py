"""Faces with exact gaze and head labels: draw an avatar once, then render it at any angles."""
