"""The `rio` command: one file per subcommand."""
