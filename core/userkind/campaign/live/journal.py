"""The file that a watch appends to, and an index of it. It is all the state that a watch has."""

import mmap
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from userkind.errors import UserkindError
from userkind.plugin import Activity, Profile
from userkind.readers.platforms.watched import Line, Place, Watched
from userkind.readers.summary import log

_EMPTY = msgspec.json.encode(Line(1))
_decode = msgspec.json.Decoder(Line).decode

PostKey = tuple[str | None, str | None]  # a platform and an id


def account_key(platform: str | None, id: str | None, handle: str | None) -> str:
    return f"{platform or Watched.platform} {id or '@' + (handle or '').lower()}"


@contextmanager
def opened(path: Path, place: Place) -> Iterator["Journal"]:
    """A new file, or an earlier watch's to go on with. Only one watch can have it at a time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path.with_name(f".{path.name}.lock"), blocking=False).acquire()
    except Timeout:
        raise UserkindError(f"Another watch is saving to {path}.") from None
    path.touch(0o600)
    with lock, path.open("r+b") as file:
        journal = Journal(file.fileno(), path, place)
        try:
            yield journal
        finally:
            journal.checkpoint()


class Journal:
    """Sources move `place.cursors` on once they have added all that lies before them."""

    def __init__(self, descriptor: int, path: Path, place: Place) -> None:
        self.path, self.place, self._descriptor = path, place, descriptor
        self.members: set[str] = set()  # whoever has posted or reposted
        self.described: set[str] = set()  # whoever has a whole profile here
        # A line is known by where it starts in the file.
        self._lines: defaultdict[str, list[int]] = defaultdict(list)  # by account
        self._reposted: defaultdict[str, list[int]] = defaultdict(list)  # by the original's author
        self._posts: dict[PostKey, tuple[str | None, list[int]]] = {}  # its author's id, its lines
        self._owners: dict[str, str] = {}  # from a handle's key to that of the id that has it
        self._deleted: set[PostKey | str] = set()  # posts and accounts
        self._hashes: set[int] = set()  # of the lines, to know a replay by
        self._changed: set[str] = set()
        self._to_erase: list[int] = []
        self._unwritten, self._size, self._saved = bytearray(), 0, b""
        self._resume()
        self.checkpoint()

    def _resume(self) -> None:
        earlier = None
        with self.path.open("rb") as file:
            for text in file:
                opening = text[: len(_EMPTY) - 1]
                if not text.endswith(b"\n") and _EMPTY.startswith(opening):
                    break  # a crash cut it short, and the source will send it again
                try:
                    line = _decode(text)
                except msgspec.DecodeError:
                    if not earlier:
                        message = f"{self.path} is not what a watch saves. Choose another file."
                        raise UserkindError(message) from None
                    line = Line(1)  # a report names it as broken
                earlier = line.place or earlier
                if line.activity:
                    self._index(line.activity, text.rstrip(), self._size)
                self._size += len(text)
        if earlier and earlier.source != self.place.source:
            raise UserkindError(f"{self.path} is a watch of {earlier.source}. Choose another file.")
        os.ftruncate(self._descriptor, self._size)
        if earlier:
            self.place.cursors = earlier.cursors
            log.info("%s: going on from where it ends", self.path)
            if earlier != self.place:
                log.warning("%s was begun with other words, whose posts still count.", self.path)

    def author_of(self, platform: str | None, post: str | None) -> Profile | None:
        """Of a post or repost that is held."""
        held = self._posts.get((platform, post))
        return held and Profile(id=held[0])

    def key(self, activity: Activity, platform: str | None = None) -> str:
        author = activity.author
        key = account_key(platform or activity.platform, author.id, author.handle)
        return self._owners.get(key, key)

    def add(self, activity: Activity) -> None:
        """Unless it is a replay of what is here, or of what has been deleted."""
        if self._deleted and {(activity.platform, activity.id), self.key(activity)} & self._deleted:
            return
        text = msgspec.json.encode(Line(1, activity))
        # With no id, two posts that are alike are still two.
        if hash(text) not in self._hashes or (activity.kind == "post" and not activity.id):
            self._index(activity, text, self._size + len(self._unwritten))
            self._unwritten += text + b"\n"

    def _index(self, activity: Activity, text: bytes, start: int) -> None:
        author, key, post = activity.author, self.key(activity), (activity.platform, activity.id)
        self._hashes.add(hash(text))
        self._changed.add(key)
        if author.id and author.handle:
            self._adopt(account_key(activity.platform, None, author.handle), key)
        if activity.kind == "deletion":
            self._deleted.add(post if activity.id else key)
            if activity.id:
                self._to_erase += self._posts.pop(post, (None, []))[1]
            else:
                self._to_erase += self._lines.pop(key, [])
        elif activity.kind != "context":
            self.members.add(key)
            if activity.id:
                self._posts.setdefault(post, (author.id, []))[1].append(start)
        if author.follower_count is not None:
            self.described.add(key)
        self._lines[key].append(start)
        if activity.original and activity.original.author.handle:  # it brings a profile along
            reposted = self.key(activity.original, activity.platform)
            self._reposted[reposted].append(start)
            self._changed |= self.members & {reposted}

    def _adopt(self, handle: str, key: str) -> None:
        """Records with a handle alone belong to the id that has it."""
        if self._owners.setdefault(handle, key) == key and handle in self._lines:
            self._lines[key] += self._lines.pop(handle)
            self._changed.add(handle)

    def flush(self) -> None:
        """Write what was added. Then blank out what was deleted, which a restart would redo."""
        self._write(self._size, self._unwritten)
        self._size += len(self._unwritten)
        self._unwritten.clear()
        if self._to_erase:
            for start, line in zip(self._to_erase, self._read(self._to_erase), strict=True):
                self._write(start, _EMPTY.ljust(len(line) - 1))
            self._to_erase.clear()

    def checkpoint(self) -> None:
        """The place goes after all that it covers, so no crash can leave it ahead."""
        if (line := msgspec.json.encode(Line(1, place=self.place))) != self._saved:
            self._unwritten += line + b"\n"
            self._saved = line
        self.flush()
        os.fsync(self._descriptor)

    def take_changed(self, most: int) -> tuple[list[str], bytes]:
        """Some of the accounts that changed since they were last taken, and all their lines."""
        self.flush()
        keys = [self._changed.pop() for _ in range(min(most, len(self._changed)))]
        starts = {
            s for key in keys for own in (self._lines, self._reposted) for s in own.get(key, ())
        }
        return keys, b"".join(self._read(sorted(starts)))

    def content(self) -> bytes:
        self.flush()
        return self.path.read_bytes()

    def _read(self, starts: Iterable[int]) -> list[bytes]:
        with mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_READ) as file:
            return [file[start : file.find(b"\n", start) + 1] for start in starts]

    def _write(self, start: int, content: bytes | bytearray) -> None:
        if content:
            with open(self._descriptor, "r+b", closefd=False) as file:
                file.seek(start)
                file.write(content)
