"""Pictures and statistics of data. Nothing here loads TensorFlow.

Records (`records`) and batches (`batches`) both become `Scene`s, which `drawing` paints.
"""

OVERLAYS = ("boxes", "masks", "keypoints", "names")
