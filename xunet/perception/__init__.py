"""Networks that look at images: the estimators, LPIPS, DECA, ArcFace, and their weights."""
