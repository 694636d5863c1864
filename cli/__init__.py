"""The `xunpu` command. Each module is one subcommand, and imports the library only when run."""
