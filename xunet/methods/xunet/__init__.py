"""The X-UNet as a method: the denoiser, its objective, and its sampling."""
