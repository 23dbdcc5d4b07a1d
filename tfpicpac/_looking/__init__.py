"""Pictures and statistics of data. Nothing here loads TensorFlow.

Records (`records`) and batches (`batches`) both become `Scene`s, which `drawing` paints and `sheets` lays out.
"""

OVERLAYS = ("boxes", "masks", "keypoints", "names")
