"""Lab 06: pretrained weights."""
