"""The X-UNet of 3DiM: blocks, embeddings and trunk."""
