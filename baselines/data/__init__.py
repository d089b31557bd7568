"""Turning a dataset into the inputs of a model: splits, resized images, views and features."""
