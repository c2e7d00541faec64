"""The answers of `/tool-slimmer`, as people read them."""

from __future__ import annotations

from ..values import Json


def status(answer: Json) -> str:
    state = "off" if not answer["enabled"] else "in a dry run" if answer["dry_run"] else "on"
    lines = [
        f"Tool Slimmer {answer['version']} is {state}, in {answer['mode']} mode with {answer['delivery']} "
        f"delivery and a top_k of {answer['top_k']}. Tools indexed: {answer['index']['total_tools']:,}."
    ]
    if (reveals := answer["last_turn"]) is not None:
        lines.append(f"The last turn here revealed{':' if reveals else ' no tool.'}")
        lines += [f"- {reveal['tool']}: {reveal['why']}" for reveal in reveals]
    return "\n".join(lines)


def savings(answer: Json) -> str:
    return f"Over the last {answer['days']} days: {answer['message']}"


def selection(answer: Json) -> str:
    if not answer["ok"]:
        return message(answer)
    scores = answer["scores"]
    lines = [
        f"A conversation that began so would get {len(answer['selected'])} of {answer['schema_count']:,} "
        f"tools: about {answer['approx_tokens_after']:,} tokens, from {answer['approx_tokens_before']:,}.",
        *(
            f"- {name} ({scores[name]:.1f})" if scores.get(name) else f"- {name}"
            for name in answer["selected"]
        ),
    ]
    return "\n".join([*lines, *answer["warnings"]])


def message(answer: Json) -> str:
    return str(answer.get("message") or answer["error"])
