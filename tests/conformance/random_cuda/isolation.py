"""Runs work in a child process, so that a crash, a lost device or a hang costs one item."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import TypeVar

from suite.driver import DriverError

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Failure:
    kind: str
    """What the reducer must preserve."""
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}" if self.detail else self.kind


def isolated(
    work: Callable[[Sequence[Item]], Iterator[Result]], items: Sequence[Item], timeout: float
) -> list[Result | Failure]:
    """`work` yields a result for each item. After a failure, a new process takes up the remaining items."""
    context = multiprocessing.get_context("fork")  # Safe: this process never loads the driver.
    outcomes: list[Result | Failure] = []
    while len(outcomes) < len(items):
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=_serve, args=(sender, work, items[len(outcomes) :]), daemon=True)
        child.start()
        sender.close()
        with receiver:
            while len(outcomes) < len(items):
                outcomes.append(_receive(receiver, child, timeout))
                if isinstance(outcomes[-1], Failure):
                    break
        child.kill()
        child.join()
    return outcomes


def _serve(sender: Connection, work: Callable[[Sequence[Item]], Iterator[Result]], items: Sequence[Item]) -> None:
    os.dup2(2, 1)  # Whatever the driver prints must not get into the report.
    try:
        for result in work(items):
            sender.send(result)
    except (DriverError, OSError) as error:
        kind, _, log = str(error).partition("\n")
        sender.send(Failure(kind, log))


def _receive(receiver: Connection, child: multiprocessing.Process, timeout: float) -> object:
    if not receiver.poll(timeout):
        return Failure("hang", f"no answer within {timeout:g} s")
    try:
        return receiver.recv()
    except EOFError:
        child.join()
        return Failure("crash", signal.strsignal(-child.exitcode) if child.exitcode < 0 else f"exit {child.exitcode}")
