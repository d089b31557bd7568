"""Orthomosaics: their bands, range and date, and the pixels of each plot."""

SENSOR = "mosaic"
