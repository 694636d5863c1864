"""Following a performance through its score, from what has been heard so far alone."""

from continuation.live.following.follower import Position, follow

__all__ = ["Position", "follow"]
