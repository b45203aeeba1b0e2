"""The methods that the thesis and ReDirTrans compete with. docs/baselines.md describes them."""
