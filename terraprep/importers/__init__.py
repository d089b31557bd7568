"""Turning published copies into the dataset format, with one module for each layout."""
