"""The subcommands of `perducer`. Each imports what it needs when it runs, so `--help` is instant."""
