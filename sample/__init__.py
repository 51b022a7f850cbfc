"""The source of the bundled sample: model-written articles and a reader simulator."""
