"""The bridge between texts and the network: features, training examples, and ranking for a reader."""
