"""Reading text: an article's story, its words and sentences, their embeddings, and its passages."""
