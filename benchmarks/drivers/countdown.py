"""A trace as long as its argument says."""

import sys


def lower(number):
    return number - 1


left = int(sys.argv[1])
while left > 0:
    left = lower(left)
print(left)
