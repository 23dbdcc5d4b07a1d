"""NMS and tiles. Arrays go straight to the native core, and tensors to graph ops over the same core."""
