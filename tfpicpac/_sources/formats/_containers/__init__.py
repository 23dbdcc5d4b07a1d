"""What TFRecord, WebDataset and Parquet share. Each is a table in shards, whose cells hold the images themselves.

A format only yields rows. They are read twice: without their images, to learn the columns and the classes, and then
with them. No row is kept, so memory does not grow with the set.
"""
