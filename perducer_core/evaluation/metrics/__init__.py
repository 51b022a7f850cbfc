"""The measures. `scoring` applies the standard ones to a set of summaries, and `quality` the rest."""
