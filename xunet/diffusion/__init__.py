"""The diffusion process. It is handed a denoising function and knows no network."""
