"""Arabic spelling, analysis and segmentation."""
