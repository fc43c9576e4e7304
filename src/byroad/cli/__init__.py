"""The byroad command: a thin file for each subcommand."""
