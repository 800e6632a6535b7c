"""`watch`: a source, the file that it fills, the running shares and the page, side by side."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Callable, Coroutine, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp

from userkind.campaign.event_loop import run_to_end
from userkind.campaign.live.bluesky import APPVIEW, JETSTREAM, Bluesky
from userkind.campaign.live.following import Following
from userkind.campaign.live.journal import Journal, opened
from userkind.campaign.live.mastodon import Mastodon
from userkind.campaign.live.patience import Service, address
from userkind.campaign.live.piped import Piped
from userkind.campaign.live.tally import Running, Tally
from userkind.campaign.reporting import Report, warn_of_other_targets
from userkind.campaign.roster import Typing
from userkind.errors import UserkindError, listing
from userkind.files import PathLike, written_whole
from userkind.inference import Model, load
from userkind.readers.campaign_file import Campaign, campaign_of
from userkind.readers.layout import Rows
from userkind.readers.messages import read_part
from userkind.readers.narrowing import Narrowing
from userkind.readers.platforms.watched import Place
from userkind.readers.reading import chosen_columns
from userkind.readers.summary import counted, log

SOURCES = {"bluesky": "Bluesky", "mastodon": "Mastodon", "-": "standard input"}
TOKEN_VARIABLE = "MASTODON_TOKEN"
_TICK, _CHECKPOINT = 0.1, 30  # seconds
_ACCOUNTS_A_TICK = 20_000

_NOBODY = "<!doctype html><title>Who takes part</title><p>Nobody has taken part yet."

Work = Coroutine[Any, Any, None]


def watch(
    source: str,
    save: PathLike,
    hashtags: Iterable[str] = (),
    *,
    campaign: Campaign | PathLike | None = None,
    server: str | None = None,
    profiles: str | None = None,
    columns: Mapping[str, str] | None = None,
    rows: Rows | None = None,
    model: Model | PathLike | None = None,
    coarse: bool = False,
    min_confidence: float = 0.0,
    page: PathLike | None = None,
    every: int = 30,
    name_individuals: bool = False,
    seconds: float | None = None,
    on_update: Callable[[Running], object] = lambda running: None,
) -> Report | None:
    """Follow `hashtags` on "bluesky" or "mastodon", or read "-", and append what comes to `save`.

    Without them, it follows a `campaign` file's hashtags and keywords.
    `server` is the Mastodon server, or another Jetstream, and `profiles` another AppView.
    `on_update` gets the shares whenever they change, and `page` is rewritten `every` so many
    seconds. It runs until Ctrl-C, the input's end or for `seconds`, and returns the report of all
    that the file holds, if that is anything.
    """
    tags = sorted(set(Narrowing.of(hashtags, (), None, None).hashtags))
    described = None if campaign is None else campaign_of(campaign)
    keywords: list[str] = []
    if described and not tags:
        tags = sorted(described.hashtags)
        keywords = [] if source == "mastodon" else described.keywords  # it streams hashtags alone
    _check(source, tags + keywords, server, Path(save), page)
    typing = Typing(model if isinstance(model, Model) else load(model), coarse, min_confidence)
    warn_of_other_targets(described, typing.model)
    chosen = chosen_columns(columns or {})
    # A status's id means something only on its own server.
    name = str(address(server or "", "https").host) if source == "mastodon" else SOURCES[source]

    async def follow(following: Following) -> None:
        if source == "-":
            return await Piped(following, chosen, rows).run()
        headers, no_limit = {"User-Agent": "userkind"}, aiohttp.ClientTimeout()
        async with aiohttp.ClientSession(headers=headers, timeout=no_limit) as session:
            if source == "mastodon":
                token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
                return await Mastodon(following, session, server or "", token).run()
            jetstream = Service(session, address(server or JETSTREAM, "wss"))
            appview = Service(session, address(profiles or APPVIEW, "https"))
            return await Bluesky(following, jetstream, appview).run()

    with opened(Path(save), Place(name, tags, {}, keywords)) as journal:
        following = Following(journal)
        keeper = _Keeper(following, typing, name_individuals, page, every, described)
        with suppress(KeyboardInterrupt):
            run_to_end(_until_one_ends([follow(following), *keeper.chores(on_update)], seconds))
    if following.skipped and following.skipped >= following.events:
        raise UserkindError("Every record was broken. A watch reads JSON Lines; try `report`.")
    if following.skipped:
        log.warning("Skipped %s.", counted(following.skipped, "broken record"))
    return keeper.report(Path(save).read_bytes(), refresh=None)


def _check(
    source: str, tags: list[str], server: str | None, save: Path, page: PathLike | None
) -> None:
    if source not in SOURCES:
        raise UserkindError(f'Cannot watch "{source}". The sources are: {listing(SOURCES)}.')
    if source != "-" and not tags:
        raise UserkindError("Name a hashtag to follow, with --hashtag.")
    if source == "mastodon" and not server:
        raise UserkindError("Name the Mastodon server, as in --server mastodon.social.")
    if save.suffix.lower() in (".gz", ".bz2", ".xz", ".zst", ".zip", ".csv", ".parquet"):
        raise UserkindError(f"A watch saves plain JSON Lines. End the name of {save} in .jsonl.")
    if page and (Path(page).suffix.lower() != ".html" or Path(page).resolve() == save.resolve()):
        raise UserkindError(f"Cannot keep the page in {page}. Give it a name of its own, in .html.")


async def _until_one_ends(works: list[Work], seconds: float | None) -> None:
    """The others are cancelled as the loop closes."""
    tasks = list(map(asyncio.create_task, works))
    done, _ = await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    for task in done:
        task.result()


@dataclass
class _Keeper:
    """The slow work runs on threads, from copies of the journal's lines."""

    following: Following
    typing: Typing
    name_individuals: bool
    page: PathLike | None
    every: int
    campaign: Campaign | None

    def __post_init__(self) -> None:
        self._journal: Journal = self.following.journal
        self._is_stale = asyncio.Event()

    def chores(self, on_update: Callable[[Running], object]) -> list[Work]:
        return [
            self._count(on_update),
            self._checkpoint(),
            *([self._publish()] if self.page else []),
        ]

    async def _count(self, on_update: Callable[[Running], object]) -> None:
        tally = Tally(self.typing)
        while True:
            events = self.following.events
            keys, lines = self._journal.take_changed(_ACCOUNTS_A_TICK)
            if keys and (running := await asyncio.to_thread(tally.update, keys, lines, events)):
                on_update(running)
                self._is_stale.set()
            await asyncio.sleep(_TICK)

    async def _checkpoint(self) -> None:
        while True:
            await asyncio.sleep(_CHECKPOINT)
            self._journal.checkpoint()

    async def _publish(self) -> None:
        while await self._is_stale.wait():
            self._is_stale.clear()
            start = time.monotonic()
            try:
                await asyncio.to_thread(self.report, self._journal.content(), self.every)
            except UserkindError as error:  # the collecting matters more than the page
                log.warning("%s", error)
            # A large report must leave most of the time to the stream.
            await asyncio.sleep(max(self.every, 4 * (time.monotonic() - start)))

    def report(self, lines: bytes, refresh: int | None) -> Report | None:
        data = read_part(lines, str(self._journal.path))
        data.campaign = self.campaign
        report = Report(data, self.typing, None, None, self.name_individuals) if len(data) else None
        if self.page:
            with written_whole(self.page) as draft:
                draft.write_text(report.to_html(refresh) if report else _NOBODY, "utf-8")
        return report
