"""Searching a collection of song texts, by a few words or by a whole song."""

from structure.lyrics.collection import Text, read_collection
from structure.lyrics.search import Hit, Index

__all__ = ["Hit", "Index", "Text", "read_collection"]
