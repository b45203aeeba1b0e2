"""Sources of labelled images, the shards that store them, and the pairs that train on them."""
