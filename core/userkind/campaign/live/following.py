"""Which of a source's activity belongs to the campaign, and how much of it is kept."""

import re
from collections.abc import Callable

from userkind.campaign.live.journal import Journal
from userkind.plugin import Activity
from userkind.readers.narrowing import HASH, JOINERS, keyword_pattern
from userkind.readers.summary import log

# With the hash first, `re` skips to it instead of trying every character.
_HASHTAGS = re.compile(rf"{HASH}(?<![{JOINERS}].)(\d*[^\W\d]\w*)\b(?!…)")
_REPOSTED = re.compile(r"RT @[\w.@-]+")
_NAMED = 10  # broken records; a long watch would otherwise fill its log with them


class Following:
    """The posts with any of the journal's hashtags or keywords, their reposts, edits and deletions,
    and their authors' profiles. With neither, everything.
    """

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.events = self.skipped = 0
        self.on_newcomer: Callable[[Activity], object] = lambda activity: None
        self._tags, keywords = frozenset(journal.place.hashtags), journal.place.keywords
        self._keywords = re.compile(keyword_pattern(keywords)) if keywords else None
        self._is_choosy = bool(self._tags or keywords)

    def offer(self, activity: Activity, platform: str) -> None:
        activity.platform = platform
        if not self._is_choosy or self._belongs(activity):
            self.keep(activity, platform)

    def keep(self, activity: Activity, platform: str) -> None:
        activity.platform = platform
        if self._is_choosy and activity.kind == "profile":
            activity.kind = "context"
        if activity.kind == "repost":
            _drop_reposted_words(activity)
        members = len(self.journal.members)
        self.journal.add(activity)
        if len(self.journal.members) > members:
            self.on_newcomer(activity)

    def skip(self, reason: str) -> None:
        self.skipped += 1
        if self.skipped <= _NAMED:
            log.warning("Skipped a broken record: %s", reason)

    def _belongs(self, activity: Activity) -> bool:
        journal, original = self.journal, activity.original
        closes_account = activity.kind == "deletion" and not activity.id
        if closes_account or activity.kind in ("profile", "context"):
            return journal.key(activity) in journal.members
        return any(
            journal.author_of(activity.platform, post.id)
            or not self._tags.isdisjoint(_hashtags(post))
            or (self._keywords and self._keywords.search(post.text or ""))
            for post in ((activity, original) if original else (activity,))
        )


def _hashtags(post: Activity) -> list[str]:
    return [tag.lower() for tag in (*post.hashtags, *_HASHTAGS.findall(post.text or ""))]


def _drop_reposted_words(repost: Activity) -> None:
    """Their author could not delete them from here. Whom it reposts, and its hashtags, remain."""
    repost.hashtags = list(dict.fromkeys(_hashtags(repost) + _hashtags(repost.original or repost)))
    opening = _REPOSTED.match(repost.text or "")
    repost.text = opening[0] if opening else None
    if repost.original:
        repost.original.text = None
