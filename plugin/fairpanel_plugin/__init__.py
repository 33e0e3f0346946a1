"""The Label Studio service. Its interface is the command line and its routes, not Python."""
