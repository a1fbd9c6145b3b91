"""What the generated programs use. It is compiled without everypath too."""

import bisect
import collections
import contextlib
import dataclasses
import enum
import functools
import heapq
import io
import json
import os
import queue
import threading
import time

MODULES = bisect, collections, contextlib, functools, heapq, io, json, os, queue, threading, time
FIRST, SECOND = enum.Enum("Colour", "RED GREEN")


class Key:
    def __hash__(self):
        return 1

    def __eq__(self, other):
        return self is other


class Rank(int):
    def __lt__(self, other):
        return self - other < 0

    def __eq__(self, other):
        return not self - other

    __hash__ = int.__hash__


class Pairs:
    def keys(self):
        return 1, 2

    def __getitem__(self, key):
        return (key, key)[key - 1]


KEY = Key()


class Box:
    a = b = flag = 0

    def get(self):
        return self.a

    def put(self, value):
        self.a = value

    wrapped = property(get, put)

    def __call__(self):
        return self.b

    def __getitem__(self, _):
        return self.b

    def __enter__(self):
        return self.a

    def __exit__(self, *_):
        return self.b < 100


class Table(dict):
    def add(self, key):
        if key not in self:
            super().__setitem__(key, 1)
        else:
            self[key] += 1


class Mortal:
    def __del__(self):
        pass


@dataclasses.dataclass
class Point:
    x: int


ORIGIN, Pair = Point(0), collections.namedtuple("Pair", "x y")


def same(value=0):
    return value


def both(box):
    yield box.a
    yield box.b
