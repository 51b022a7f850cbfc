"""Making and upgrading a DVC project from the installed package."""
