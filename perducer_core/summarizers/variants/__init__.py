"""Write, check, choose: a few headlines for each article, among which a reader's cues decide."""
