/** One request, read once: the transcript that the component gets, and the edits that its actions ask for. */

import { ends } from "../binding/documents.js";
import { type Json, object, readObject, textOf, without } from "../json.js";
import { keyOf, restored } from "./layout.js";
import type { Edits, Item } from "./plan.js";
import { isSearchBlock, isSearchTool, mended, referenced, withDeferral, withReferral } from "./search.js";
import { blocksOf, type Entry, nameIn, type Wire } from "./wire/index.js";

/** The assistant's words matter only as context for the next message, so older ones are not passed. */
const SPOKEN_ENTRIES = 12;

/** A request to send, and the HTTP headers that it needs. */
export interface Outgoing<Request = Json> {
  request: Request;
  headers?: Record<string, string>;
}

export class View {
  readonly tools: unknown[];
  /** The name of each tool; empty where it has none. */
  readonly names: string[];
  readonly forced: string[];
  readonly entries: Entry[];
  readonly #messages: Json[];
  /** The blocks of the history that refer to tools, or belong to a search by Anthropic's server. */
  readonly #searches: Json[];

  constructor(
    readonly wire: Wire,
    readonly request: Json,
  ) {
    this.tools = wire.tools(request);
    this.names = this.tools.map(nameIn);
    this.forced = wire.forced(request);
    this.#messages = wire.messages(request);
    this.entries = wire.entries(this.#messages);
    const blocks = wire.name === "anthropic" ? this.#messages.flatMap(blocksOf) : [];
    this.#searches = blocks.filter((block) => isSearchBlock(block) || referenced(block).length);
  }

  /** The conversation for the component. Of tool results, only the trusted ones' text is passed. */
  transcript(trustedResults: string[]): Item[] {
    const called = new Map<string, string>();
    const spoken = this.entries.length - SPOKEN_ENTRIES;
    return this.entries.map(({ role, content, id = "", calls = [], thinking }, at) => {
      const text = (limit?: number) => ends(textOf(content), limit);
      if (role === "user") return { role, text: text() };
      if (role === "tool") {
        const name = called.get(id) ?? "";
        return { role, id, name, text: trustedResults.includes(name) ? text(200_000) : undefined };
      }
      for (const call of calls) called.set(call.id, call.name);
      return { role, thinking, text: at >= spoken ? text(500) : undefined };
    });
  }

  /** The tools that the framework's own tool search has loaded. */
  referenced(): string[] {
    const hasOwn = this.names.some(isSearchTool);
    return this.#searches.filter((block) => hasOwn || !isSearchBlock(block)).flatMap(referenced);
  }

  /** The calls of the history, as `Call.filed` counts them. */
  calls(): Map<string, number> {
    const counts = new Map<string, number>();
    for (const call of this.entries.flatMap((entry) => entry.calls ?? [])) call.filed(counts);
    return counts;
  }

  /** The request with no change but the loss of these items' signed thinking. */
  withoutThinking(items: number[]): Outgoing {
    const messages = this.#edited({ send: [], define: [], attach: [], drop_thinking: items }, undefined);
    return { request: items.length ? this.wire.withMessages(this.request, messages) : this.request };
  }

  /** A new request that follows `edits`. `calls` is from the conversation's record. */
  apply(edits: Edits, calls: string): Outgoing {
    const { wire } = this;
    const { search } = edits;
    const tools = search ? withDeferral(this.#toolList(edits), search) : this.#toolList(edits);
    let messages = this.#edited(edits, readObject(calls));
    if (search || this.#searches.length) messages = mended(messages, tools.map(nameIn));

    let request = wire.withTools(this.request, tools);
    const isEdited = messages.some((message, at) => message !== this.#messages[at]);
    if (isEdited) request = wire.withMessages(request, messages);
    if (edits.system) request = wire.withSystem(request, `\n\n${edits.system}`);
    const isSent = (name: string) => edits.send.includes(name);
    if (!this.forced.every(isSent)) request = wire.withChoiceAmong(request, edits.send);
    if (!search?.betas) return { request };
    return Array.isArray(request.betas)
      ? { request: { ...request, betas: search.betas } }
      : { request, headers: { "anthropic-beta": search.betas.join(",") } };
  }

  /** The history as the model knows it. */
  #edited({ attach, search, drop_thinking }: Edits, made: Json | undefined): Json[] {
    const { wire } = this;
    const messages = [...this.#messages];
    const edit = (item: number, change: (message: Json, entry: Entry) => Json) => {
      const entry = this.entries[item] as Entry;
      messages[entry.message] = change(messages[entry.message] as Json, entry);
    };
    const referrals = search?.refer ?? [];
    for (const { item, text } of attach) {
      if (referrals.some((referral) => referral.item === item)) continue;
      edit(item, (message, entry) => wire.append(message, entry, text));
    }
    for (const { item, tools, rest } of referrals) {
      const text = rest + (attach.find((attachment) => attachment.item === item)?.text ?? "");
      edit(item, (message, entry) => withReferral(message, entry, tools, text.trim()));
    }
    for (const [item, { role, calls = [] }] of this.entries.entries()) {
      // A replayed plan has no anchors for the items that came after it.
      const layout =
        search?.tool && role === "assistant" && made?.[keyOf(calls, search.anchors[item - 1] ?? "")];
      if (layout) edit(item, (message) => restored(message, layout as Json[]));
    }
    for (const item of drop_thinking) edit(item, (message) => wire.withoutThinking(message));
    const earlier = new Map<string, number>();
    return made ? wire.renameCalls(messages, (call) => call.asMade(made[call.filed(earlier)])) : messages;
  }

  /** The caller's own objects for `send`, with every nameless entry kept near where it was. */
  #toolList({ send, define }: Edits): unknown[] {
    const defined = new Map(define.map((definition) => [definition.name, this.wire.tool(definition)]));
    const wanted = new Set(send);
    const found = new Map<string, unknown>();
    const nameless: [number, unknown][] = [];
    const lastNamed = this.names.findLastIndex(Boolean);
    let marker: unknown;
    for (const [at, name] of this.names.entries()) {
      if (!name) {
        nameless.push([at < lastNamed ? found.size : send.length, this.tools[at]]);
        continue;
      }
      const tool = object(this.tools[at]);
      const isSent = wanted.has(name) && !found.has(name) && !defined.has(name);
      const givesUpMarker = Boolean(tool.cache_control) && (!isSent || at === this.tools.length - 1);
      if (givesUpMarker) marker = tool.cache_control;
      if (isSent) found.set(name, givesUpMarker ? without(tool, "cache_control") : tool);
    }
    const listed = send.map((name) => defined.get(name) ?? found.get(name)).filter(Boolean);
    if (marker && listed.length) listed.push({ ...object(listed.pop()), cache_control: marker });
    for (const [place, tool] of nameless.reverse()) listed.splice(place, 0, tool);
    return listed;
  }
}
