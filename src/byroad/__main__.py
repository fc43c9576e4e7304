"""`python -m byroad` is the `byroad` command."""

from byroad.cli.app import main

main()
