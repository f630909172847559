import threading
from itertools import count, islice

import pytest

from textspot.training.replay import replayed


def test_kept_batches_fill_the_wait_for_a_new_one_up_to_the_limit():
    made = threading.Semaphore(1)

    def slow():
        for number in count():
            made.acquire()
            yield number

    shown = replayed(slow(), 3, seed=0)
    assert list(islice(shown, 4)) == [0, 0, 0, 0]
    made.release()
    assert next(shown) == 1


def test_every_new_batch_is_shown_in_its_order():
    shown = list(islice(replayed(count(), 2, seed=0), 300))
    assert list(dict.fromkeys(shown)) == list(range(max(shown) + 1))
    assert max(shown) >= 99


def test_a_fault_in_making_a_batch_reaches_the_trainer():
    with pytest.raises(ZeroDivisionError):
        list(replayed((1 / number for number in (1, 0)), 1, seed=0))
