from textmcp.cli import main

main()
