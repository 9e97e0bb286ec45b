"""Shows faults that the user can mend as one line."""

from typing import Any

import click

from tea_shoot_detector.errors import TeaShootError


class PlainErrors(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except (TeaShootError, OSError) as error:
            raise click.ClickException(str(error)) from error
