"""PromptRank (Kong et al., 2023), with each text encoded once."""
