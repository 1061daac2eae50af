"""How a command ends that could not do its job at all."""

import click


class CannotRun(click.ClickException):
    """Its status is that of a usage error, which leaves 1 for a check that has failed."""

    exit_code = 2
