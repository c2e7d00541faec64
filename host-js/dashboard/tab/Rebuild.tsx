import { useState } from "react";

import { count } from "../ui/format.js";
import { Button } from "../ui/kit.js";
import { Blank } from "../ui/parts.js";
import { useActions } from "./actions.js";
import type { Api } from "./api.js";
import type { Index } from "./documents.js";

interface Rebuilt {
  index: Index;
  preserved_existing_index: boolean;
  added: string[];
  removed: string[];
  /** The servers that listed no tools, each with the number that it keeps. */
  unlisted_servers: Record<string, number>;
}

async function rebuild(api: Api, platform: string) {
  const done = await api.post<Rebuilt>("/index/rebuild", { connect: true });
  const tools = count(done.index.total_tools, "tool");
  const outcome = done.preserved_existing_index
    ? `The index already has today's ${tools}.`
    : `The index is rebuilt, with ${tools}: ${done.added.length} new, ${done.removed.length} gone.`;
  const silent = Object.entries(done.unlisted_servers).map(
    ([name, kept]) =>
      `The server ${name} listed no tools${kept ? `, so it keeps the ${kept} that it had` : ""}; try \`hermes mcp test ${name}\`.`,
  );
  const others =
    platform === "cli" ? [] : [`That is the command line's list. A request on ${platform} records its own.`];
  return {
    text: [outcome, ...others, ...silent].join(" "),
    tone: silent.length ? ("warn" as const) : undefined,
  };
}

export function Rebuild({ platform }: { platform: string }) {
  const { run } = useActions();
  const [isBusy, setBusy] = useState(false);

  function start() {
    setBusy(true);
    void run((api) => rebuild(api, platform)).then(() => setBusy(false));
  }

  return (
    <Button outlined disabled={isBusy} onClick={start}>
      {isBusy ? "Asking Hermes…" : "Rebuild From Hermes Tools"}
    </Button>
  );
}

export function NoTools({ platform }: { platform: string }) {
  return (
    <Blank
      title="No tools are known yet"
      text="Your next message to Hermes records them. Or list them now, which starts your MCP servers for a moment:"
    >
      <Rebuild platform={platform} />
    </Blank>
  );
}
