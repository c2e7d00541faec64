import { useState } from "react";

import { count } from "../ui/format.js";
import { Button } from "../ui/kit.js";
import { Blank } from "../ui/parts.js";
import { useActions } from "./actions.js";
import { post } from "./api.js";
import type { Index } from "./documents.js";

async function rebuild() {
  const done = await post<{ index: Index; preserved_existing_index: boolean }>("/index/rebuild");
  const tools = count(done.index.total_tools, "tool");
  return {
    text: done.preserved_existing_index
      ? `The index keeps its ${tools}, as Hermes lists fewer without its MCP servers running. ` +
        "`tool-slimmer index rebuild --connect` starts them."
      : `The index is rebuilt, with ${tools}.`,
  };
}

export function Rebuild() {
  const { run } = useActions();
  const [isBusy, setBusy] = useState(false);

  function start() {
    setBusy(true);
    void run(rebuild).then(() => setBusy(false));
  }

  return (
    <Button outlined disabled={isBusy} onClick={start}>
      {isBusy ? "Asking Hermes…" : "Rebuild From Hermes Tools"}
    </Button>
  );
}

export function NoTools() {
  return (
    <Blank
      title="No tools are known yet"
      text="Your next message to Hermes records them all. Or list its own tools now:"
    >
      <Rebuild />
    </Blank>
  );
}
