"""Editing whole photos and videos with any `Redirector`."""

from xunet.photo.editor import Editor, EditWarning
from xunet.photo.media import edit_file
from xunet.photo.motion import edit_frames

__all__ = ["EditWarning", "Editor", "edit_file", "edit_frames"]
