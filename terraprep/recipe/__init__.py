"""Recipes: the options of `crop`, and the field and dates that follow from them."""
