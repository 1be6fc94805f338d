"""Running a command in this process, which saves the second that a new one takes to load."""

from subprocess import CompletedProcess

from click.testing import CliRunner

from textmcp import cli


def textmcp(*arguments):
    run = CliRunner().invoke(cli.textmcp, list(map(str, arguments)), catch_exceptions=False)
    return CompletedProcess(arguments, run.exit_code, run.stdout, run.stderr)
