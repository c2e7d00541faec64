"""`eval --live`: gathers what the trial needs, asks for consent, and runs it."""

from __future__ import annotations

import sys
from argparse import Namespace

from ..errors import InputError
from ..hermes_api.model import configured_model
from ..reports.decisions import Billing
from ..reports.prices import dollars, price_list
from ..reports.selection import pipeline_for
from ..storage.config.environment import variables_of
from ..storage.home import Home
from ..storage.inputs import read_prompts, read_tools
from ..trial.endpoint import Endpoint, base_url, endpoint_at, format_at
from ..trial.report import report_of
from ..trial.running import Trial
from ..trial.samples import samples_for
from ..trial.wire import functions_of
from ..values import Json
from . import terminal
from .terminal import counted

#: Unlike the plugin, a transport keeps core tools, and hides none where it expects no lower bill.
_AS_IN_HERMES = {"keep_core_tools": False, "min_estimated_reduction_percent": 0}


def evaluate(home: Home, options: Namespace) -> Json:
    endpoint, tools = _endpoint(home, options), read_tools(options.schemas) if options.schemas else None
    with terminal.progress("Preparing") as tell:
        pipeline = pipeline_for(home, tools, options.platform, options.mode, tell)
    settings, explained = pipeline.settings, pipeline.selector.explain("hello").tools
    if options.live is True or not tools:
        # Nor does it know which ambient tools are of no use, such as `skill_view` where there is no skill.
        unsent = pipeline.sizes.keys() - pipeline.selected(pipeline.open("hello"))
        ambient = [name for name in settings["ambient_tools"] if name not in unsent]
        settings = {**settings, **_AS_IN_HERMES, "ambient_tools": ambient}
    excluded = {tool.name for tool in explained if tool.verdict == "excluded"}
    functions = [each for each in functions_of(pipeline.tools) if each["name"] not in excluded]
    names = [each["name"] for each in functions]
    prompts = read_prompts(options.prompts) if options.prompts else samples_for(names)
    compared = ("stable", "grow", "native") if options.delivery else ()
    deliveries = list(dict.fromkeys((settings["delivery"], *compared)))
    trial = Trial(endpoint, prompts, functions, settings, pipeline.learned, deliveries, options.max_tokens)
    absent = sorted({name for prompt in prompts for name in prompt.expected_any}.difference(names))
    warnings = [f"the expected tool {name} is excluded, or not in the catalog" for name in absent]
    for warning in warnings:
        _say(f"warning: {warning}")
    ceiling = _ceiling(home, trial)
    _ask_first(trial, ceiling, options.yes)
    with terminal.progress("Asking") as tell:
        trial.run(tell if sys.stderr.isatty() else lambda doing, *_: _say(doing))
    report = report_of(trial, options.min_hit_rate)
    return {**report, "warnings": [*warnings, *report["warnings"]], "ceiling": ceiling}


def _endpoint(home: Home, options: Namespace) -> Endpoint:
    if options.live is not True:
        if not options.model:
            raise InputError("--live BASE_URL needs the model's name; give --model NAME")
        return endpoint_at(
            options.live, options.model, options.format, options.key_env, variables_of(home.root)
        )
    if options.key_env:
        raise InputError("--key-env goes with --live BASE_URL; Hermes's model gets Hermes's key")
    model = configured_model(home.root, options.model)
    url = base_url(model.base_url)
    return Endpoint(url, model.name, options.format or model.format or format_at(url), model.key, "Hermes")


def _ceiling(home: Home, trial: Trial) -> Json:
    """With its price in `usd`, where the model's is known, as if no token were read from a cache."""
    most, endpoint = trial.ceiling(), trial.endpoint
    prices = price_list(home)(Billing(endpoint.url.host, endpoint.model, cache_ttl="5m"))
    cost = most["input_tokens"] * max(prices.cache_write, 1) + most["output_tokens"] * prices.output
    return {**most, "usd": round(prices.in_usd(cost), 6) or None}


def _ask_first(trial: Trial, most: Json, has_agreed: bool) -> None:
    endpoint, price = trial.endpoint, f", for about {dollars(most['usd'])}" if most["usd"] else ""
    key = f"the key from {endpoint.key_source}" if endpoint.key else "no key"
    sent = f"{counted(len(trial.prompts), 'prompt')} and {counted(len(trial.functions), 'tool')}"
    usual = len(trial.prompts) * (1 + len(trial.deliveries))
    _say(f"This sends {sent} to {endpoint.model} at {endpoint.url}, with {key}. No tool is run.")
    _say(
        f"At most: {most['requests']:,} requests, about {most['input_tokens']:,} input tokens and "
        f"{most['output_tokens']:,} output tokens{price}. Without look-ups it takes {usual:,} requests."
    )
    if not (has_agreed or terminal.confirm("Go on?", default=False)):
        raise InputError("nothing was sent; agree when asked, or give --yes")


def _say(message: str) -> None:
    terminal.console(stderr=True).print(terminal.text(message), soft_wrap=True)
