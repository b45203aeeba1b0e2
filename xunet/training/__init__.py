"""The one training loop. It knows a `Task` and no particular model."""
