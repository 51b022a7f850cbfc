"""A text's phrases, for any reader: its `candidates`, ranked by `promptrank`, and which may be `cues`."""
