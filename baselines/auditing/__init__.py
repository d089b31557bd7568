"""Finding planting errors: what to look at, how alike it looks, and what that suggests."""
