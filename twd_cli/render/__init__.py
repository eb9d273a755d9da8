"""One Document to one format. Nothing here knows about decisions."""
