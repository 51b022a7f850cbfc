"""From a query's history to its keyphrases: the bridge between texts and the network.

The stages store `nodes` and a `vocabulary`. From those, `texts` and `lexicon` give `article_features`, a
history gives `reader_features`, and `ranking` turns both into keyphrases, for the pipeline's `queries` or
for a service's `page_cues`. The `train_` modules fit the network.
"""
