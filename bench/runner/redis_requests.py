"""What the clients of a Redis cache ask of it, in the server's wire format."""

import random
from collections.abc import Iterator
from pathlib import Path

REQUESTS_PER_PERCENT = 4000
KEYS_PER_PERCENT = 4000


def commands(percent: int) -> Iterator[list[str]]:
    """Pages, profiles, feeds and rankings. Keys with low numbers are the popular ones."""
    draw = random.Random(1).random

    def text(least: int, doublings: int) -> str:
        return "x" * int(least * 2 ** (draw() * doublings))

    for _ in range(percent * REQUESTS_PER_PERCENT):
        key, share = int(draw() * draw() * percent * KEYS_PER_PERCENT), draw()
        if share < 0.35:
            yield ["SET", f"page:{key}", text(32, 7)]
        elif share < 0.65:
            yield ["GET", f"page:{key}"]
        elif share < 0.80:
            yield ["HSET", f"profile:{key // 4}", f"field{int(draw() * 12)}", text(8, 4)]
        elif share < 0.90:
            yield ["LPUSH", f"feed:{key // 16}", text(16, 4)]
            yield ["LTRIM", f"feed:{key // 16}", "0", "19"]
        elif share < 0.97:
            yield ["ZADD", f"ranking:{key // 256}", str(int(draw() * 1000)), f"player{key}"]
        else:
            yield ["DEL", f"page:{key}"]


def write_requests(path: Path, percent: int) -> None:
    with path.open("w") as requests:
        for words in commands(percent):
            requests.write(f"*{len(words)}\r\n")
            requests.writelines(f"${len(word)}\r\n{word}\r\n" for word in words)
