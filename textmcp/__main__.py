"""`python -m textmcp` runs the command line."""

from textmcp.cli import main

main()
