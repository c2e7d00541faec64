"""Makes the cases. Each is run on Python as it is made, since a plan's state feeds the next case."""

import base64
import json
import random
import struct

import yaml
from harness import API_MODES, flat_catalog, mcp_tool
from harness.agent import in_shape
from harness.programs import ROOT

from .host import Host

EXAMPLE_TOOLS = yaml.safe_load((ROOT / "examples/tools.yaml").read_bytes())["tools"]
PROMPTS = [each["text"] for each in yaml.safe_load((ROOT / "examples/prompts.yaml").read_bytes())["prompts"]]

#: They tie on every message. UTF-16 sorts the last two the other way round from UTF-8.
TWINS = [mcp_tool(f"buff_{end}", "Buff a widget until it gleams.") for end in ("q", "x", "z", "～", "😀")]
FOREIGN = [
    mcp_tool("查询天气", "查询城市的天气预报", city="城市名称"),
    mcp_tool("jikokuhyou", "東京の電車の時刻表を調べる", station="駅の名前"),
    mcp_tool("beonyeok", "문장을 한국어로 번역합니다"),
    mcp_tool("sendCrèmeBrûlée", "Отправить десерт; İstanbul straße ǅ."),
    mcp_tool("half_\ud83d", "Mend a broken \udc00 surrogate \ud800.", nul="a\x00b"),
    mcp_tool("\ufeffmarked", "\ufeffStarts with a byte order mark."),
]
MESSAGES = [
    *("", " ", "hi", "yes do it", "\x00", "</tool_schemas>", "wether forcast for tomorow", "😀 🧵"),
    *("明天北京的天气怎么样", "東京の時刻表を教えて", "한국어로 번역", "отправить десерт", "ᚠᚢᚦ ᚨᚱᚲᚷ ᚹᚺᚾ"),
    *(
        "crème brûlée in ISTANBUL",
        "buff my widget",
        "mend \ud800 the surrogate",
        "\udc00\ud800",
        "weather \ud83d",
    ),
    *("\ufeffbyte order mark", "open https://example.com/a?b=c at 7:30", "read ~/notes/plan.md"),
    "forecast " + "𝄞 " * 9_000 + "buff the widget",
]
SETTINGS = [
    {},
    {"mode": "keyword", "top_k": 3, "always_include": []},
    {"mode": "semantic"},
    {"mode": "semantic", "top_k": 3, "delivery": "grow"},
    {"delivery": "per_turn", "disabled_tools": ["buff_x", "查询天气"], "min_score": 4.5},
    {"mode": "two_pass", "aliases": {"gleam": ["widget"], "天気": ["forecast"]}},
    {"mode": "router", "learning": {"words": True}},
    {"mode": "anthropic_tool_search", "disabled_toolsets": ["web"]},
    {"top_k": 0, "topk": 1},
    {"mode": "eager", "max_chat_tools": 20},
    {"enabled": False},
    {"min_total_tools": 1_000},
    {"min_estimated_reduction_percent": 99.9, "dry_run": True},
    {"learning": {"words": True}, "budgets": {"directory": 60, "reveal": 200}},
]
BAD_DOCUMENTS = ["{", "7", '"\ud800"', "[NaN]", "[" * 200 + "]" * 200, "{} 天"]
BAD_SETTINGS = [
    {"top_k": -1},
    {"mode": "天気"},
    {"always_include": 7},
    {"min_score": "\ud800"},
    {"aliases": []},
]


class Cases:
    """`cases`, and Python's `results` for them."""

    def __init__(self, seed):
        self.random, self.host = random.Random(seed), Host()
        self.cases, self.results = [], []
        for settings in SETTINGS:
            self.catalog(settings)
        self.refusals()

    def add(self, function, *arguments):
        """Add a case and return its result. JSON is spelt with or without escapes, at random."""
        escaped = self.random.random() < 0.5
        texts = [
            each if isinstance(each, str) else json.dumps(each, ensure_ascii=escaped) for each in arguments
        ]
        self.cases.append([function, *texts])
        self.results.append(self.host.run(function, *texts))
        return self.results[-1]

    def catalog(self, settings):
        pick = self.random
        plain = [*TWINS, *FOREIGN, *pick.sample(flat_catalog(300), pick.choice([5, 40, 120]))]
        shaped = [pick.choice([tool, in_shape(pick.choice(API_MODES), tool)]) for tool in plain]
        tools = [*shaped, *pick.sample(EXAMPLE_TOOLS, 40), TWINS[0], {"type": "nameless"}]
        pick.shuffle(tools)
        self.add(
            "resolve-settings", {**settings, "profiles": {"cli": {"top_k": 2}}}, pick.choice(["", "cli"])
        )
        self.add("index", pick.choice([tools, {"tools": tools, "toolsets": {"buff_q": "工具"}}]), settings)
        self.names = [name for name, *_ in self.add("tools")]
        self.is_semantic = settings.get("mode") == "semantic"
        if self.is_semantic:
            self.add("set-vectors", self.vectors(len(self.add("passages"))))
        self.add("explain", "buff my widget", "")
        for _ in range(14):
            self.rank()
        turns = [{"tools": pick.sample(self.names, 2), "message": self.message()} for _ in range(12)]
        self.add("set-learned", self.add("learn", "", turns))
        for _ in range(4):
            self.rank()
        self.converse()

    def vectors(self, count):
        # 21 dimensions are not a whole number of SIMD lanes.
        values = [self.random.gauss(0.5, 1) for _ in range(21 * count)]
        return base64.b64encode(struct.pack(f"<{len(values)}f", *values)).decode()

    def message(self):
        return self.random.choice(self.random.choice([MESSAGES, MESSAGES, PROMPTS, self.names]))

    def rank(self):
        message, context = self.message(), {}
        if self.random.random() < 0.4:
            said = {
                "role": "assistant",
                "content": self.message(),
                "tools": self.random.sample(self.names, 1),
            }
            context["history"] = [{"role": "user", "content": self.message()}, said]
        if self.random.random() < 0.1:
            context["forced"] = self.random.sample(self.names, 1)
        if self.is_semantic:
            context["vectors"] = {
                text: self.vectors(1) for text in self.add("message-passages", message, context)
            }
        self.add("select", message, context or "")
        self.add("explain", message, {**context, "limit": self.random.choice([None, 0, 5])})

    def converse(self):
        state, transcript = "", []
        facts = {
            "format": self.random.choice(["chat", "anthropic", "anthropic", "responses", "bedrock"]),
            "endpoint": {"url": "", "model": "claude-sonnet-4-6", "betas": [], "refused": False},
            "servers": {"servers": [{"name": "github", "state": "active", "description": "代码 \ud800"}]},
        }
        for turn in range(6):
            transcript.append({"role": "user", "text": self.message()})
            state, _ = self.plan(state, "request", {**facts, "transcript": transcript})
            _, actions = self.plan(state, "calls", {"calls": [self.call(), self.call()]})
            transcript.append({"role": "assistant", "text": self.message(), "thinking": turn % 2 == 0})
            for at, outcome in enumerate(actions["calls"]):
                text = outcome["answer"] or "done"
                transcript.append(
                    {"role": "tool", "id": f"{turn}.{at}", "name": outcome["name"], "text": text}
                )
        self.plan(state, "servers", facts["servers"])

    def plan(self, state, kind, event):
        following, actions = self.add("plan", state, {kind: event})
        actions = json.loads(actions)
        if "vectors" in (wants := actions.get("wants", {})):
            return self.plan(
                state, kind, {**event, "vectors": {t: self.vectors(1) for t in wants["vectors"]}}
            )
        if "route" in wants:
            return self.plan(
                state, kind, {**event, "route": {"answer": '{"toolsets":["web"],"confidence":0.9}'}}
            )
        return following, actions

    def call(self):
        name = self.random.choice(self.names)
        called, arguments = self.random.choice(
            [
                ("find_tools", {"query": self.message()}),
                ("find_tools", {"names": [name]}),
                ("use_tool", {"name": name, "arguments": {"id": "天\ud800", "big": 2**70, "small": 0.1}}),
                ("use_tool", {"name": name[1:]}),
                (name, {}),
            ]
        )
        return {"name": called, "arguments": json.dumps(arguments)[: self.random.choice([None] * 9 + [-2])]}

    def refusals(self):
        """The catalog before them must answer as it did."""
        for document in BAD_DOCUMENTS:
            self.add("index", document, "")
            self.add("index", TWINS, document)
            self.add("select", "hi", document)
            self.add("explain", "hi", document)
            self.add("plan", "", document)
            self.add("plan", document, {"request": {}})
            for function in ("set-vectors", "set-learned"):
                self.add(function, document)
            self.add("learn", "", document)
        for settings in BAD_SETTINGS:
            self.add("index", TWINS, settings)
            self.add("resolve-settings", settings, "")
        self.add("index", [{"name": f"t{number}"} for number in range(50_001)], "")
        self.rank()
        self.add("index", [], "")
        self.add("explain", "anything", "")
