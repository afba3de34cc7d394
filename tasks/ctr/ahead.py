"""A whole day's training as one task, large enough to be worth sending to another machine."""

from contextlib import suppress
from datetime import date

from clicklens.context import Context
from clicklens.errors import ClicklensError
from clicklens.lifecycle.runs import reason_not_to_train
from clicklens.lifecycle.windows import WindowBounds
from clicklens.tasks.ctr.prepare import prepare_window
from clicklens.tasks.ctr.train import train_candidate
from clicklens.tasks.step import step
from clicklens.warehouse import Warehouse


@step
def train_ahead(context: Context, day: date) -> None:
    """Make the artifacts that the day's own run will look for. That run reports any error."""
    warehouse = Warehouse.open(context)
    with suppress(ClicklensError):
        window = prepare_window(context, WindowBounds.of(warehouse, day))
        if not reason_not_to_train(warehouse, window):
            train_candidate(context, window)
