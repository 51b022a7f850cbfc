"""Talking to an OpenAI-compatible server: who may ask, how, and what is kept of its answers."""
