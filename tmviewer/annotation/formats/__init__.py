"""The standard annotation formats: COCO, labelme and SVG."""
