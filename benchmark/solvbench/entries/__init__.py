"""The entry file format, its migrations and its encryption."""
