"""Leaks numpy arrays from two functions, says so, and ends with its input."""
import sys

import numpy

kept = []


def leak_more():
    kept.append(numpy.ones(10_000))


def leak_less():
    kept.append(numpy.ones(5_000))


for _ in range(1000):
    leak_more()
    leak_less()
print("ready", flush=True)
sys.stdin.read()
