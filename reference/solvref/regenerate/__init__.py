"""Code that rebuilds the stored files. No user-facing calculation imports it."""
