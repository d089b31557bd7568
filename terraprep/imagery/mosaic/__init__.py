"""Orthomosaics: their bands, range and date, and the pixels of one plot."""
