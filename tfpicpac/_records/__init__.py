"""Reading and writing databases."""
