"""Makes records, sends them through JSON, and indexes them by word."""

import collections
import json
import random
import sys


def main(percent: int) -> None:
    generator = random.Random(1)
    words = [f"word{number}" for number in range(5000)]
    kept: collections.deque[object] = collections.deque(maxlen=50)
    total = 0
    for _ in range(percent):
        orders = [
            {
                "id": number,
                "note": " ".join(generator.choices(words, k=generator.randint(1, 12))),
                "lines": [{"item": line, "price": line * 1.5} for line in range(number % 6)],
            }
            for number in range(300)
        ]
        copies = json.loads(json.dumps(orders))
        index = collections.defaultdict(list)
        for order in copies:
            for position, word in enumerate(order["note"].split()):
                index[word.upper()].append((order["id"], position))
        total += sum(len(word) * len(places) for word, places in sorted(index.items()))
        kept.append((copies, index))
    print(total)


if __name__ == "__main__":
    main(int(sys.argv[1]))
