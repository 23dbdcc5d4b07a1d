"""What the formats share to export a database."""
