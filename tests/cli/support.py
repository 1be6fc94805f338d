from click.testing import CliRunner

from textmcp.cli import textmcp


def run(line):
    return CliRunner().invoke(textmcp, line.split())
