"""Images, depth and camera geometry."""
