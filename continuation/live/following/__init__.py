"""Following a performance through its score, from what has been heard so far alone."""

from continuation.live.following.follower import Answer, Follower, Position, follow
from continuation.live.following.mistakes import Mistake
from continuation.live.following.partner import PlannedNote

__all__ = ["Answer", "Follower", "Mistake", "PlannedNote", "Position", "follow"]
