"""The model file: its parts, their checks, and the migration of older versions."""
