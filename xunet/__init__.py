"""Gaze and head redirection with a 3D-aware diffusion model."""
