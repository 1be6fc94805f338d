"""This module checks the calls of a `.steps` file before anything runs, and readies them to run."""

from dataclasses import replace

from textmcp.actions.dispatch import parse
from textmcp.actions.registry import traits_of
from textmcp.core.errors import TextmcpError
from textmcp.core.step import END, Step
from textmcp.redaction.secrets import variable_name
from textmcp.redaction.star_out import is_redacted, redact_all
from textmcp.testing.model import TestStep
from textmcp.testing.steps.parser import StepsFile


def steps_of(file: StepsFile) -> list[TestStep]:
    """Validate the calls of a `.steps` file, and return its steps plus a final "end" step.

    The end step checks that the app has not crashed or hung after the last call.
    """
    launch, *calls = file.steps
    last = file.steps[-1]
    end = TestStep(Step(len(file.steps), END, {}, 0, 0), is_call=False, line=last.line or 1)
    return [replace(launch, line=launch.line or 1), *(_checked(file, step) for step in calls), end]


def _checked(file: StepsFile, step: TestStep) -> TestStep:
    """Validate the arguments of a step's call, and return the step ready to run.

    Its secrets are put in the form that journals use: stars in the text, and their names in
    `call.secrets`.
    """
    tool, arguments = step.call.tool, dict(step.call.arguments)
    names = arguments.pop("secrets", [])
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise file.mistake(step, 'secrets is a list of names, such as ["TOKEN"].')
    if isinstance(name := arguments.get("secret"), str) and "text" not in arguments:
        arguments = {"text": redact_all("?"), **arguments}
        names = [variable_name(name)]
    try:
        action = parse(traits_of(tool), tool, arguments)
        if not is_redacted(str(arguments)):  # A secret is known only in a run.
            action.check()
    except TextmcpError as error:
        # A call that can only fail is a mistake, unless the test expects just that failure.
        if error.code != step.call.error:
            raise file.mistake(step, error.message) from None
    return replace(step, call=replace(step.call, arguments=arguments, secrets=tuple(names)))
