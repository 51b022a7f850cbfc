"""One loop, one learner and one checkpoint store, for PerDucer's network and for its rivals."""
