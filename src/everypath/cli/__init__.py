"""The command line: one thin module for each command. Nothing else in everypath prints."""
