"""Making new labelled images from real ones."""
