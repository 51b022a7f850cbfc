"""Candidate phrases, their ranking, node embeddings and the vocabulary."""
