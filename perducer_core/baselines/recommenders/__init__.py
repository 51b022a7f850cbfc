"""News recommenders, whose user vectors personalize the trained rivals."""
