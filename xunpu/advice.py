"""Messages whose advice depends on where they are shown."""

from typing import Literal, Self

Topic = Literal["unread metre", "found beats", "not a tune"]


class Advised(str):
    """A notice, or an error's text, that ends in advice for the command line.

    Another interface says the `finding` with its own advice on the `topic`.
    """

    topic: Topic
    finding: str

    @classmethod
    def on(cls, topic: Topic, finding: str, advice: str) -> Self:
        message = cls(f"{finding} {advice}")
        message.topic, message.finding = topic, finding
        return message
