"""Offers the built-in readers through the hook that any other package would use."""

from userkind.plugin import Reader, hookimpl
from userkind.readers.platforms import (
    bluesky,
    mastodon,
    snscrape,
    twitter_v1,
    twitter_v2,
    twitter_web,
    watched,
)


@hookimpl
def userkind_readers() -> list[type[Reader]]:
    return [
        twitter_v1.Tweets,
        twitter_v1.Users,
        twitter_v1.Notices,
        twitter_v2.Responses,
        twitter_v2.Tweets,
        twitter_v2.Users,
        twitter_web.Zeeschuimer,
        snscrape.Tweets,
        snscrape.Users,
        bluesky.Posts,
        bluesky.Feed,
        bluesky.Profiles,
        bluesky.Jetstream,
        mastodon.Statuses,
        mastodon.Accounts,
        watched.Watched,
    ]
