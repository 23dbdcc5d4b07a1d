"""The description of a dataset, which needs no TensorFlow, and the front end that makes it into NumPy arrays."""
