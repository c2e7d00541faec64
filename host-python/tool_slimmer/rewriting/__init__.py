"""Applies the component's plans to provider requests and responses, for any agent framework."""

from .exchange import Exchange
from .rewriter import Rewriter
from .situation import Situation
from .store import MemoryStore, Record, Store

__all__ = ["Exchange", "MemoryStore", "Record", "Rewriter", "Situation", "Store"]
