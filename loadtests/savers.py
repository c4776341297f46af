"""Clients that save and search through an outage, and remember what was acknowledged.

They are threads, not k6, because the runner must see their progress while they run.
"""

import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from loadtests import rest
from loadtests.processes import PATIENCE_SECONDS, RunError, wait_until

# Shorter than `Retry-After`, which would hide when bab is back.
PAUSE_SECONDS = 0.1
SYLLABLES = [first + vowel + "k" for first in "bdfgklmnprtv" for vowel in "aeiou"]


@dataclass
class Client:
    token: str
    save_port: int
    search_port: int
    words: random.Random
    acknowledged_titles: list[str] = field(default_factory=list)

    def text(self, length: int) -> str:
        """Made-up words, so rare that the first of a title finds its memory."""
        return " ".join(
            "".join(self.words.choices(SYLLABLES, k=5)) for _ in range(length)
        )

    def search_for(self, title: str) -> rest.Answer:
        # Not the whole title, which an answer could merely repeat.
        return rest.search(self.search_port, self.token, title.split()[0])


class Savers:
    """A client for each token. Each saves on one of `ports`, and searches on the next."""

    def __init__(self, tokens: list[str], ports: list[int]) -> None:
        # The time of each 503, and what it said.
        self.refusals: list[tuple[float, str]] = []
        self.wrong: list[str] = []
        self._stopping = threading.Event()
        self._clients = [
            Client(
                token,
                ports[index % len(ports)],
                ports[(index + 1) % len(ports)],
                random.Random(index),
            )
            for index, token in enumerate(tokens)
        ]

    @property
    def acknowledged(self) -> int:
        return sum(len(client.acknowledged_titles) for client in self._clients)

    @contextmanager
    def running(self) -> Iterator[None]:
        with ThreadPoolExecutor(len(self._clients)) as pool:
            loops = [pool.submit(self._work, client) for client in self._clients]
            try:
                yield
            finally:
                self._stopping.set()
            for loop in loops:
                loop.result()

    def wait_for_saves(self, count: int) -> bool:
        """Waits until every client has `count` more saves acknowledged. False if it gives up."""
        goals = [
            (each.acknowledged_titles, len(each.acknowledged_titles) + count)
            for each in self._clients
        ]
        try:
            wait_until(
                lambda: all(len(titles) >= goal for titles, goal in goals), "Saving"
            )
        except RunError:
            return False
        return True

    def count_lost(self) -> int:
        """Searches for every acknowledged save, and counts those that are not found."""
        with ThreadPoolExecutor(len(self._clients)) as pool:
            return sum(pool.map(self._count_lost_by, self._clients))

    def _work(self, client: Client) -> None:
        while not self._stopping.is_set():
            # A refused save may have been committed, so no text is sent twice.
            title = client.text(5)
            answer = rest.save(client.save_port, client.token, title, client.text(30))
            if answer.status in (200, 201):
                client.acknowledged_titles.append(title)
            self._judge("a save", answer, title)
            if client.acknowledged_titles:
                newest = client.acknowledged_titles[-1]
                self._judge("a search", client.search_for(newest), newest)

    def _judge(self, call: str, answer: rest.Answer, title: str) -> None:
        if answer.shows(title):
            return
        if answer.is_unavailable:
            self.refusals.append((time.monotonic(), f"{call} got {answer}"))
        else:
            self.wrong.append(f"{call} got {answer}")
        time.sleep(PAUSE_SECONDS)

    def _count_lost_by(self, client: Client) -> int:
        lost, deadline = 0, time.monotonic() + PATIENCE_SECONDS
        for title in client.acknowledged_titles:
            answer = client.search_for(title)
            # A pool may still hold a connection to the old primary.
            while answer.is_unavailable and time.monotonic() < deadline:
                self._judge("a search", answer, title)
                answer = client.search_for(title)
            lost += not answer.shows(title)
        return lost
