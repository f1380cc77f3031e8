"""Has the model turn prose into a table. It can choose only among the numbers in the text."""

import logging
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from services.chat.messages import Message
from services.text.prose import plain, shorten
from services.text.quantities import Quantity, numbers_stated, quantities
from services.tools.charts.ownership import as_written, numbers_by_label
from services.tools.charts.series import with_series
from services.tools.charts.table import MAX_ROWS, DataRow, DataTable
from services.tools.jobs import JobError, JobModel

log = logging.getLogger(__name__)

MAX_NAME_LENGTH = 60  # characters
TOKENS_PER_ROW = 40  # twice what a row takes, for servers that indent
_EXAMPLE = (
    Message(role="system", content="Copy the labelled numbers that are asked for into JSON."),
    Message(
        role="user",
        content="In 2019 oaks grew to 30 m (98 ft), against 12 m for silver birch.\nChart them.",
    ),
    Message(
        role="assistant",
        content='{"rows":[{"label":"oaks","value":"30"},{"label":"silver birch","value":"12"}],'
        '"title":"Tree height"}',
    ),
)


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    label: str
    value: str | None = None


class _Filled(BaseModel):
    rows: list[_Row]
    title: str = ""


async def extract(text: str, request: str, model: JobModel) -> DataTable:
    found = quantities(text)
    most_rows = min(len(found), MAX_ROWS)
    question = Message(role="user", content=text if text == request else f"{text}\n{request}")
    schema = form(list(dict.fromkeys(quantity.text for quantity in found)), most_rows)
    reply = await model.ask([*_EXAMPLE, question], TOKENS_PER_ROW * (most_rows + 1), schema)
    log.debug("the model filled in %s", reply)
    try:
        # Without constrained decoding it may come in a fence, or with words around it.
        filled = _Filled.model_validate_json(reply[reply.find("{") : reply.rfind("}") + 1])
    except ValidationError:
        raise JobError(
            "Sorry, I couldn't work out that chart.",
            "The model did not fill in the chart's form. Set background_model to an abler one.",
        ) from None
    return with_series(_verified_table(text, filled), text, request)


def form(values: Sequence[str], most_rows: int) -> dict[str, Any]:
    def record(**fields: dict[str, Any]) -> dict[str, Any]:
        closed = {"required": list(fields), "additionalProperties": False}
        return {"type": "object", "properties": fields, **closed}

    row = record(label={"type": "string"}, value={"type": "string", "enum": values})
    rows = {"type": "array", "items": row, "maxItems": most_rows}
    return record(rows=rows, title={"type": "string"})


def _verified_table(text: str, filled: _Filled) -> DataTable:
    """Check the model's rows against the text.

    A row is kept if the text gives its label that number. If the text gives the label exactly one
    other number, that number is used instead.
    """
    chosen: dict[str, list[str]] = {}
    filled_rows = filled.rows[:MAX_ROWS]
    labels = as_written([_name(row.label) for row in filled_rows], text)
    for label, row in zip(labels, filled_rows, strict=True):
        if label:
            chosen.setdefault(label, []).append(row.value or "")
    title = _name(filled.title)
    owns = numbers_by_label(text, list(chosen))
    rows = [
        DataRow(label, (cell,)) for label in chosen if (cell := _cell(chosen[label], owns[label]))
    ]
    return DataTable(title if numbers_stated(title) <= numbers_stated(text) else "", rows)


def _cell(chosen: Sequence[str], own: Sequence[Quantity]) -> Quantity | None:
    lows = [quantity.low for value in chosen for quantity in quantities(value)]
    agreed = [quantity for low in lows for quantity in own if quantity.low == low]
    return agreed[0] if agreed else own[0] if len(own) == 1 else None


def _name(text: str) -> str:
    return shorten(plain(text), MAX_NAME_LENGTH)
