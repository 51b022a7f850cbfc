"""The optional measures that need a model."""
