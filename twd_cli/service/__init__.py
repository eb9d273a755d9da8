"""A model in service: one row at a time, as SQL, and watched for drift."""
