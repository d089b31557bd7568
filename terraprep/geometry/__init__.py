"""Coordinates, the camera, and the pixel window that shows a plot. Nothing here does I/O."""
