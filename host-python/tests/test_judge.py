"""Random conversations, played with a transport and without: it may harm neither client nor provider.

`harness.plots` draws them. Set JUDGE_SEEDS to play more than the first 150.
"""

import itertools
import os
import random
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

import httpx
import pytest
from harness import Provider, Request
from harness.chats import Answer, Chat, RequestError
from harness.clients import in_process
from harness.formats import FORMATS
from harness.plots import EXCLUDED, PRIVATE, SETTINGS, TOOLS, draw, mark, reply

from tool_slimmer import MemoryStore, Transport

SEEDS = range(int(os.environ.get("JUDGE_SEEDS", 150)))
BRIDGE = ("find_tools", "use_tool", "tool_slimmer", "tool_schemas")
RETRIES = 2
FAILURE = "scripted failure"


class WatchedStore(MemoryStore):
    """Notes all that it is ever given."""

    def __init__(self, written):
        super().__init__()
        self.written = written

    def save(self, conversation, record):
        self.written.append(repr((conversation, record)))
        super().save(conversation, record)

    def update(self, key, change):
        super().update(key, change)
        self.written.append(repr((key, self.get(key))))


class Network(httpx.BaseTransport):
    """The way to the stand-in, which fails as it is told to and cuts responses anywhere."""

    def __init__(self, provider, mode, seed):
        self.inner, self.wire, self.rng = in_process(provider), FORMATS[mode], random.Random(seed)
        self.expect(None)

    def expect(self, failure):
        self.failure, self.sends, self.failed = failure, 0, 0

    def handle_request(self, request):
        failure, self.sends = self.failure, self.sends + 1
        if failure and self.sends > failure.first and self.failed < failure.count:
            self.failed += 1
            if failure.status is None:
                raise httpx.ConnectError(FAILURE)
            error = self.wire.error(failure.status, FAILURE)
            return httpx.Response(failure.status, json=error, headers={"retry-after-ms": "1"})
        response = self.inner.handle_request(request)
        body = response.read()
        cuts = [0, *sorted(self.rng.sample(range(1, len(body)), self.rng.choice([0, 3, 30]))), len(body)]
        chunks = (body[start:end] for start, end in itertools.pairwise(cuts))
        return httpx.Response(response.status_code, headers=response.headers, content=chunks)

    @property
    def has_failed_for_good(self):
        """Whether the client must hear of it. A first round is the SDK's to retry, and so is a 400."""
        failure = self.failure
        return self.failed > 0 and (failure.first == 0 or failure.status == 400 or self.failed > RETRIES)


@dataclass
class Played:
    """One step of one user. `sent` has the requests of every attempt, and `rounds` those of the last."""

    #: Whether the transport may have lost track of the conversation since the step before.
    is_lost: bool
    answer: Answer = None
    sent: list[Request] = field(default_factory=list)
    rounds: list[Request] = field(default_factory=list)


def play(plot, seed, written=None):
    """Each user's steps. With a list for what is `written` to the store, they go through a transport."""
    provider = Provider(port=None, seed=seed)
    network, store, token = Network(provider, plot.mode, seed), WatchedStore(written), "first"
    chats, played = [Chat(plot, user) for user in plot.users], defaultdict(list)
    transport = network
    for number, mishap in enumerate(plot.mishaps):
        store = WatchedStore(written) if mishap == "loss" else store
        token = f"{PRIVATE}token{number}" if mishap == "token" else token
        if written is not None and (number == 0 or mishap in ("restart", "loss")):
            transport = Transport(SETTINGS, transport=network, store=store)
        headers = {"authorization": f"Bearer {token}"}
        client = httpx.Client(base_url=provider.url, transport=transport, headers=headers, trust_env=False)
        for chat in chats:
            provider.default = partial(reply, plot, chat.user)
            network.expect(plot.users[chat.user][number].failure)
            step = Played(is_lost=mishap == "loss" or (mishap == "token" and not holds_an_id(chat)))
            ask(chat, client, provider, network, step)
            played[chat.user].append(step)
    if any(each.rule == "thread_already_continued" for each in provider.rejections):
        provider.expect_rejection("thread_already_continued")
    provider.verify()
    return played


def holds_an_id(chat):
    """Whether the history has something of the provider's, by which it is known without the key."""
    return bool(chat.previous or re.search("call_|'toolu_|ignature'", str(chat.history)))


def ask(chat, client, provider, network, step):
    """Get the next answer. Like an SDK, try again after a failure and start a thread over that is gone."""
    has_failed = False
    while not step.answer:
        start, error = len(provider.requests), ""
        try:
            step.answer = chat.ask(client)
        except RequestError as raised:
            error = str(raised)
        sent = provider.requests[start:]
        step.sent += sent
        step.rounds = [request for request in sent if not request.rejection]
        refused = [request.rejection for request in sent if request.rejection]
        assert [each.rule for each in refused] in ([], ["thread_already_continued"]), refused
        if network.has_failed_for_good:
            assert error, "a lasting failure must reach the client, in a form that it raises on"
            assert FAILURE in error or (network.failure.status is None and "connection" in error)
            has_failed = True
            network.expect(None)
        elif error:
            is_gone = "thread_not_found" in error and (step.is_lost or has_failed)
            assert chat.previous and (is_gone or ("thread_already_continued" in error and has_failed)), error
            step.is_lost = True
            chat.start_over()


def check_client(plot, step, alone):
    """The client gets what it would have got alone, after any text that earlier rounds had streamed."""
    answer, (*earlier, last) = step.answer, step.rounds
    assert (answer.calls, answer.stop) == (alone.answer.calls, alone.answer.stop)
    streamed = [each.reply.text for each in earlier if plot.stream and not plot.structured]
    assert answer.text.rstrip() == "\n\n".join(filter(None, [*streamed, alone.answer.text]))
    assert answer.usage == (last.usage.input, last.usage.output)
    assert not [word for word in BRIDGE if word in answer.raw]


def check_prefix(steps):
    """Each request extends the one before it. Within a step, the last message may grow."""
    for before, step in itertools.pairwise(steps):
        if not step.is_lost:
            assert step.rounds[0].difference(before.rounds[-1]) is None
    for step in steps:
        for before, request in itertools.pairwise(step.rounds):
            assert request.difference(before, textual=True) is None


def check_history(plot, steps):
    """The model is shown what it said and thought in the rounds that stood, and nothing of the others."""
    # A thread that cannot be continued twice goes on from the round that was set aside, and so holds it.
    if any(step.is_lost or any(request.rejection for request in step.sent) for step in steps):
        return
    last, stood = steps[-1].rounds[-1], [step.rounds[-1].reply for step in steps[:-1]]
    said, thought = (
        "".join(item.text for item in last.messages if item.kind == kind).replace("\n", "")
        for kind in ("assistant", "thinking")
    )
    assert said == "".join(each.text for each in stood)
    assert "find_tools" not in [call.name for call in last.calls]
    assert thought == "".join(each.thinking for each in stood if plot.model != "gpt-5")


def check_privacy(played, written):
    """No user's request has anything of another's, and the store has nobody's words."""
    sent = {user: [each for step in steps for each in step.sent] for user, steps in played.items()}
    for user, other in itertools.permutations(sent, 2):
        replies = [each.reply for each in sent[other] if each.reply]
        ids = [each.id for each in sent[other] if each.id] + [c.id for each in replies for c in each.calls]
        text = str([request.context for request in sent[user]])
        assert not [word for word in (mark(other), *ids) if word in text]
    assert not [each for each in written if PRIVATE in each]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_conversation_goes_as_it_would_have_alone(seed, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    plot, written = draw(seed), []
    print(plot)
    alone, played = play(plot, seed), play(plot, seed, written)
    for user, steps in played.items():
        assert ("find_tools" in steps[0].rounds[0].tool_names) == plot.is_slimmed
        for step, step_alone in zip(steps, alone[user], strict=True):
            check_client(plot, step, step_alone)
            assert plot.is_slimmed or len(step.rounds) == 1
            for request in step.sent:
                assert EXCLUDED not in request.tool_names
                assert TOOLS[EXCLUDED]["description"].partition(".")[0].encode() not in request.raw
        check_prefix(steps)
        check_history(plot, steps)
    check_privacy(played, written)
