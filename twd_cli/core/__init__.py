"""The mathematics: no files, no printing."""
