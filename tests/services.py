"""Local stand-ins for Jetstream, Bluesky's AppView and a Mastodon server, which can misbehave."""

import asyncio
import json
import threading
import time
from bisect import bisect_left
from contextlib import contextmanager, suppress

from aiohttp import web

START = 1_750_000_000_000_000  # microseconds
PEOPLE = [
    ("Ann Lee", "Mum and runner. she/her"),
    ("Bo Tarrow", "Dad, angler. he/him"),
    ("River Trust", "We are a charity. Join our volunteers, or donate on our website."),
]


def did(account):
    return f"did:plc:made{account}up"


def uri(account, post):
    return f"at://{did(account)}/app.bsky.feed.post/{post}"


def commit(account, key, record=None, collection="post", operation="create"):
    body = {"operation": operation, "collection": f"app.bsky.feed.{collection}", "rkey": str(key)}
    dated = {"record": {"createdAt": "2025-06-15T10:00:00Z", **record}} if record else {}
    return {"did": did(account), "kind": "commit", "commit": body | dated}


def post(account, key, text="Out today #CleanRivers"):
    return commit(account, key, {"text": text})


def repost(account, key, of):
    return commit(account, key, {"subject": {"uri": of}}, "repost")


def deletion(account, key, collection="post"):
    return commit(account, key, None, collection, "delete")


def status(number, account, tag="cleanrivers", text="Out today"):
    name, bio = PEOPLE[account % 3]
    return {
        "id": str(number),
        "created_at": f"2025-06-15T10:00:{number % 60:02}Z",
        "content": f"<p>{text} #{tag}</p>",
        "tags": [{"name": tag}],
        "favourites_count": 0,
        "account": {"id": str(account), "acct": f"u{account}", "display_name": name, "note": bio},
    }


@contextmanager
def running(service):
    """Serve on a thread, and set the service's `url`."""
    loop, app = asyncio.new_event_loop(), web.Application()
    app.add_routes(web.get(path, handler) for path, handler in service.routes().items())
    runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    service.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    (thread := threading.Thread(target=loop.run_forever)).start()
    try:
        yield service
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


class Bluesky:
    """Each of `faults` spoils one request: the event at which to hang up, or a response."""

    def __init__(self, events=(), faults=(), profile_faults=(), step=1_000_000, pause=0):
        self.times, self.lines, self.step, self.pause = [], [], step, pause
        self.faults, self.profile_faults = list(faults), list(profile_faults)
        self.connections, self.asked = [], []
        self.add(*events)

    def add(self, *events):
        for event in events:
            moment = START + len(self.times) * self.step
            is_text = isinstance(event, str)
            self.times.append(moment)
            self.lines.append(event if is_text else json.dumps(event | {"time_us": moment}))

    def routes(self):
        return {"/subscribe": self.subscribe, "/xrpc/app.bsky.actor.getProfiles": self.profiles}

    async def subscribe(self, request):
        self.connections.append((time.time(), request.query))
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, web.Response):
            return fault
        await (socket := web.WebSocketResponse(compress=False)).prepare(request)
        place = bisect_left(self.times, int(request.query.get("cursor", 0)))
        with suppress(ConnectionError):
            while place != fault:
                if place < len(self.lines):
                    await socket.send_str(self.lines[place])
                    place += 1
                if self.pause or place == len(self.lines) or place % 200 == 0:
                    await asyncio.sleep(self.pause or 0.002 * (place == len(self.lines)))
            request.transport.close()
        return socket

    async def profiles(self, request):
        actors = request.query.getall("actors")
        self.asked.append((time.time(), actors))
        if self.profile_faults:
            return self.profile_faults.pop(0)()
        if len(actors) > 25 or did("bad") in actors:
            return web.json_response({"error": "InvalidRequest"}, status=400)
        return web.json_response({"profiles": list(map(self.profile, actors))})

    def profile(self, actor):
        number = int("0" + "".join(filter(str.isdigit, actor))[:9])
        name, bio = PEOPLE[number % 3]
        shown = {"displayName": name, "description": bio, "followersCount": 10}
        return {"did": actor, "handle": f"u{number}.example", **shown}


class Mastodon:
    """`timeline` has the statuses so far. What is put in `live` goes out on the stream."""

    def __init__(self, timeline=(), token="sesame-sesame"):
        self.timeline, self.token = list(timeline), token
        self.live, self.requests, self.faults, self.tags = [], [], [], []

    def routes(self):
        return {
            "/api/v2/instance": self.instance,
            "/api/v1/timelines/tag/{tag}": self.page,
            "/api/v1/streaming": self.stream,
        }

    async def instance(self, request):
        streaming = self.url.replace("http", "ws")
        return web.json_response({"configuration": {"urls": {"streaming": streaming}}})

    async def page(self, request):
        self.requests.append((time.time(), str(request.rel_url)))
        if self.faults:
            return self.faults.pop(0)()
        tagged = [s for s in self.timeline if s["tags"][0]["name"] == request.match_info["tag"]]
        limit, after = min(int(request.query["limit"]), 40), request.query.get("min_id")
        page = (
            [s for s in tagged if int(s["id"]) > int(after)][:limit] if after else tagged[-limit:]
        )
        return web.json_response(page[::-1])

    async def stream(self, request):
        self.requests.append((time.time(), str(request.rel_url)))
        if (sent := request.headers.get("Authorization")) != f"Bearer {self.token}":
            return web.Response(status=401, reason=f"Bad {sent}", text=f"Bad {sent}")
        await (socket := web.WebSocketResponse()).prepare(request)
        while not socket.closed:
            with suppress(TimeoutError, TypeError):
                self.tags.append((await socket.receive_json(timeout=0.01))["tag"])
            while self.live:
                event, payload = self.live.pop(0)
                if event == "hang up":
                    await socket.close()
                    break
                text = payload if isinstance(payload, str) else json.dumps(payload)
                stream = ["hashtag", "cleanrivers"]
                await socket.send_json({"stream": stream, "event": event, "payload": text})
        return socket
