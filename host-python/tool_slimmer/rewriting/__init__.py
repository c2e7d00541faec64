"""Applies the component's plans to provider requests and responses, for any agent framework."""

from .dialects import Dialect
from .exchange import Exchange
from .rewriter import Rewriter
from .situation import Situation
from .store import MemoryStore, Record, Store

__all__ = ["Dialect", "Exchange", "MemoryStore", "Record", "Rewriter", "Situation", "Store"]
