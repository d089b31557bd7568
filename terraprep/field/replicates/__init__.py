"""The replicate check: whether plots of one genotype look alike, or the labels are misplaced."""
