"""A folder of images whose labels are in a table, which lies inside it or beside it."""
