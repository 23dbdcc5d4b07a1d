"""What the label formats share: their request and result, and the parsing of files, classes and masks."""
