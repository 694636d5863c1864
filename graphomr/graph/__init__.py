"""The typed symbol graph: everything that the decoder knows of the pages."""

from graphomr.graph.model import Node, Relation, SymbolGraph

__all__ = ["Node", "Relation", "SymbolGraph"]
