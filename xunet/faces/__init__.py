"""Finding faces in photos, cutting aligned crops, and pasting edits back."""
