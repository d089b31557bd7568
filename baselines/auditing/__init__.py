"""Finding planting errors by comparing how each plot looks with its replicates and the others."""
