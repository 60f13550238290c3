"""The subcommands of `attnlab`, one module each."""
