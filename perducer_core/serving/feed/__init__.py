"""The feed service: approved variants, live readers and an A/B test. See docs/serving.md."""
