"""The arguments of the `chart` and `edit_chart` tools."""

from pydantic import Field

from schemas.base import Text
from schemas.jobs import ChartEdit
from services.tools.tool import Arguments


class DrawChart(Arguments):
    """Draw a new chart, of numbers that are in the request or were told earlier."""

    request: Text = Field(description="The user's words, with any numbers that they gave.")


class EditChart(Arguments, ChartEdit):
    """Change a chart that has been drawn. Give only what is to change."""
