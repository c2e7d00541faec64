/** One request, read once: the transcript that the component gets, and the edits that its actions ask for. */

import { ends } from "../binding/documents.js";
import { type Json, object, readObject, textOf } from "../json.js";
import type { Edits, Item } from "./plan.js";
import { type Entry, nameIn, type Wire } from "./wire/index.js";

/** The assistant's words matter only as context for the next message, so older ones are not passed. */
const SPOKEN_ENTRIES = 12;

export class View {
  readonly tools: unknown[];
  /** The name of each tool; empty where it has none. */
  readonly names: string[];
  readonly forced: string[];
  readonly entries: Entry[];

  constructor(
    readonly wire: Wire,
    readonly request: Json,
  ) {
    this.tools = wire.tools(request);
    this.names = this.tools.map(nameIn);
    this.forced = wire.forced(request);
    this.entries = wire.entries(wire.messages(request));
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

  /** A new request that follows `edits`. `calls` is from the conversation's record. */
  apply(edits: Edits, calls: string): Json {
    const { wire } = this;
    const made = readObject(calls);
    const messages = wire.messages(this.request);
    const edit = (item: number, change: (message: Json, entry: Entry) => Json) => {
      const entry = this.entries[item] as Entry;
      messages[entry.message] = change(messages[entry.message] as Json, entry);
    };
    for (const { item, text } of edits.attach)
      edit(item, (message, entry) => wire.append(message, entry, text));
    for (const item of edits.drop_thinking) edit(item, (message) => wire.withoutThinking(message));

    let request = wire.withTools(this.request, this.#toolList(edits));
    if (made) {
      request = wire.withMessages(
        request,
        wire.renameCalls(messages, (call) => call.asMade(made[call.key])),
      );
    } else if (edits.attach.length || edits.drop_thinking.length) {
      request = wire.withMessages(request, messages);
    }
    if (edits.system) request = wire.withSystem(request, `\n\n${edits.system}`);
    const isSent = (name: string) => edits.send.includes(name);
    return this.forced.every(isSent) ? request : wire.withChoiceAmong(request, edits.send);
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
      const tool = this.tools[at];
      if (!name) nameless.push([at < lastNamed ? found.size : send.length, tool]);
      else if (wanted.has(name) && !found.has(name) && !defined.has(name)) found.set(name, tool);
      else marker = object(tool).cache_control ?? marker;
    }
    const listed = send.map((name) => defined.get(name) ?? found.get(name)).filter(Boolean);
    if (marker && listed.length) listed.push({ ...object(listed.pop()), cache_control: marker });
    for (const [place, tool] of nameless.reverse()) listed.splice(place, 0, tool);
    return listed;
  }
}
