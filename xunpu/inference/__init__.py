"""Running the trained networks that ship inside the packages."""

from xunpu.inference.arrays import Array, log_softmax, sigmoid, softmax, standardised
from xunpu.inference.network import Network, Threads, load_network

__all__ = [
    "Array",
    "Network",
    "Threads",
    "load_network",
    "log_softmax",
    "sigmoid",
    "softmax",
    "standardised",
]
