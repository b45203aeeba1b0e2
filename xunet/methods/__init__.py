"""Each method turns a config into a model and a `Task`, and a trained model into a tool."""
