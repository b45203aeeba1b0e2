"""`python -m xunet` is the `xunet` command."""

from xunet.cli.main import main

main()
