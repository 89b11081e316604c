"""Neural Parts (Paschalidou et al. 2021): each part is a sphere under an invertible warp."""
