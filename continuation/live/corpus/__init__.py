"""The labelled music on which playing along is trained and measured."""
