"""Networks that look at images: the estimators, LPIPS, and their outside weights."""
