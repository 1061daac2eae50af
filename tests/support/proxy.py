"""The network between a node and its Redis, as a loopback TCP proxy that a test can break."""

import asyncio
import contextlib
import threading
import time

from tests.support.processes import free_port

_POLL = 0.005


class Trap:
    """Holds back the first request that contains `marker`, or else its reply, and all that follows it.

    A node sends an unanswered request again after 2 s, on another link. With `again`, that is held too.
    """

    def __init__(self, marker, reply, again):
        self.marker = marker
        self.reply = reply
        self.again = again
        self.link = None
        self.sprung = False
        self.released = False

    def release(self):
        """Deliver what was held, even if its sender has hung up since, as TCP would."""
        self.released = True

    def cut(self):
        self.link.cut()


class Link:
    """One connection. While it is `silent`, it stays open and its bytes wait."""

    def __init__(self, *writers):
        self.subscriber = False
        self.silent = False
        self.trap = None
        self.is_cut = False
        self._writers = writers
        self._loop = asyncio.get_running_loop()

    def cut(self):
        self.is_cut = True
        for writer in self._writers:
            self._loop.call_soon_threadsafe(writer.transport.abort)

    def is_trapped(self, reply):
        if self.trap is None or self.trap.released or self.trap.reply != reply:
            return False
        self.trap.sprung = True
        return True


class Proxy:
    """`with Proxy(redis) as proxy`, and give a node `proxy.url`. It runs in a thread of its own.

    Set `server` to send new connections elsewhere, `delay` to add seconds in each direction, and
    `refusing` to close new connections at once. `disguise` is a pair of bytes to replace in replies.
    """

    def __init__(self, server):
        self.server = server
        self.port = free_port()
        self.url = server.url.replace(f":{server.port}", f":{self.port}")
        self.delay = 0.0
        self.refusing = False
        self.disguise = None
        self.most_links = 0
        self._links = set()
        self._traps = []
        self._silences = lambda link: False
        self._listening = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self):
        self._thread.start()
        self._listening.wait()
        return self

    def __exit__(self, *_):
        self._stop()
        self._thread.join()

    def links(self, subscribers_only=False):
        return [link for link in self._links.copy() if link.subscriber or not subscribers_only]

    def cut(self, subscribers_only=False):
        for link in self.links(subscribers_only):
            link.cut()

    def silence(self, subscribers_only=False):
        """Until `heal`, nothing gets through, on new connections either."""
        self._silences = lambda link: link.subscriber or not subscribers_only

    def heal(self):
        self._silences = lambda link: False
        self.delay, self.refusing = 0.0, False

    def trap(self, marker, *, reply=False, again=False):
        trap = Trap(marker.encode(), reply, again)
        self._traps.append(trap)
        return trap

    async def _serve(self):
        loop, stopped = asyncio.get_running_loop(), asyncio.Event()
        self._stop = lambda: loop.call_soon_threadsafe(stopped.set)
        server = await asyncio.start_server(self._accept, "127.0.0.1", self.port)
        self._listening.set()
        await stopped.wait()
        server.close()

    async def _accept(self, from_node, to_node):
        with contextlib.closing(to_node), contextlib.suppress(OSError, asyncio.CancelledError):
            if self.refusing:
                return
            from_redis, to_redis = await asyncio.open_connection("127.0.0.1", self.server.port)
            link = Link(to_node, to_redis)
            self._links.add(link)
            self.most_links = max(self.most_links, len(self._links))
            try:
                await asyncio.gather(
                    self._carry(link, from_node, to_redis, reply=False),
                    self._carry(link, from_redis, to_node, reply=True),
                )
            finally:
                self._links.discard(link)
                to_redis.close()

    async def _carry(self, link, reader, writer, reply):
        on_the_way = asyncio.Queue()
        reading = asyncio.create_task(self._read(reader, on_the_way))
        with contextlib.closing(writer):
            while True:
                due, data = await on_the_way.get()
                if not reply:
                    self._inspect(link, data)
                while not link.is_cut and (time.monotonic() < due or self._holds(link, reply)):
                    await asyncio.sleep(_POLL)
                if not data or writer.is_closing():
                    break
                writer.write(data.replace(*self.disguise) if reply and self.disguise else data)
        reading.cancel()

    async def _read(self, reader, on_the_way):
        with contextlib.suppress(OSError):
            while data := await reader.read(1 << 18):
                on_the_way.put_nowait((time.monotonic() + self.delay, data))
        on_the_way.put_nowait((0, b""))

    def _inspect(self, link, request):
        link.subscriber = link.subscriber or b"SSUBSCRIBE" in request[:64]
        while self._traps and self._traps[0].released:
            del self._traps[0]
        if self._traps and self._traps[0].marker in request:
            trap = self._traps[0] if self._traps[0].again else self._traps.pop(0)
            link.trap, trap.link = trap, link

    def _holds(self, link, reply):
        return link.silent or self._silences(link) or link.is_trapped(reply)
