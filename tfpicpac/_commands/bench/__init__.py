"""`tfpicpac bench`: how fast a user's own data loads, where the time goes, and what would help."""
