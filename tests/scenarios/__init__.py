"""Golden scenarios: whole conversations that every host must rewrite to the same bytes.

`golden/` has a file for each. It holds `parts`, the messages and tools that recur, and `steps`, in which
`{"$": n}` stands for part number n. A step is `[action, input, expected output]`:

    start     {settings, platform, toolsets}, to go on with a new rewriter on the same store
    store     {key: value}, to put into that store
    rewrite   {request, conversation, situation}  ->  the request to send
    unwrap    the provider's response  ->  [the response for the caller, what the report gained]
    answer    [name, arguments]  ->  our result for that call, or null
    fail      {status, message}  ->  whether to rewrite and send again
    fork      [parent, child]
    learned   ->  the number of turns learned from
    relay     {url, request, responses, cuts}  ->  {sent, status, body}, through a transport. The provider
              gives `responses` in turn, in chunks whose lengths are `cuts`. A null is a failed connection

`make scenarios` records them again from `record.py` and `streams.py`, against the stand-in provider.
Read the diff.
"""
