"""Progress messages, for the processes that textspot owns. As a library it only logs."""

import logging


def show_progress() -> None:
    logger = logging.getLogger("textspot")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
