"""Class names, objects and keypoints, and their form in an annotation."""
