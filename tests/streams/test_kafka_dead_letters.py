from types import SimpleNamespace

from confluent_kafka import KafkaError

from streams.kafka import sender
from streams.kafka.dead_letters import DeadLetters
from streams.kafka.topics import Topics


class Producer:
    """It takes every message, and reports its `failures` when it is next asked."""

    def __init__(self):
        self.values, self.failures = [], []

    def configured(self, config):
        self._report = config["on_delivery"]
        return self

    def produce(self, topic, value, *_, **__):
        self.values.append(value)

    def flush(self, _):
        while self.failures:
            self._report(self.failures.pop(), None)
        return 0

    poll = flush


def test_a_letter_lost_to_an_outage_does_not_cost_the_next(monkeypatch, caplog):
    producer = Producer()
    monkeypatch.setattr(sender, "Producer", producer.configured)
    letters = DeadLetters(SimpleNamespace(config={}, topics=Topics("unused", "events")))
    letters.send([(b"before", "malformed", "here", 1)])
    producer.failures.append(KafkaError(KafkaError._MSG_TIMED_OUT))
    letters.send([(b"after", "malformed", "here", 2)])
    assert producer.values == [b"before", b"after"]
    assert "did not confirm 1 of the messages for events.dead" in caplog.text
