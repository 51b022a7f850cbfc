"""Words, sentences, sentence embeddings and overlap measures."""
