"""Tables whose columns hold more than paths and labels: images in memory, masks, targets, objects and lists."""
