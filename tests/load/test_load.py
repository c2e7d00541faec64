"""A short run of the load test."""

from harness.slimmer import decisions

from load.rounds import rounds


def test_32_threads_in_each_of_4_processes_keep_their_conversations_apart(hermes):
    done = list(rounds(hermes, processes=4, threads=32, conversations=128, together=128, turns=3))
    assert [error for each in done for error in each.errors] == []
    logged = decisions(hermes)
    assert len(logged) == sum(each.requests for each in done) == 128 * 3 * 2
    assert not any("error" in event["metrics"] for event in logged)
