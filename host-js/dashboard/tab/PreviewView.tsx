import { useState } from "react";

import { aliasChanges } from "../preview/draft.js";
import type { Embed } from "../preview/engine.js";
import { Preview } from "../preview/Preview.js";
import type { Source } from "../preview/types.js";
import { useActions } from "./actions.js";
import { component, get, post } from "./api.js";
import type { PreviewInputs } from "./documents.js";
import { Loaded, useLoading } from "./loading.js";
import { NoTools } from "./Rebuild.js";

async function read(path: string) {
  const [inputs, bytes] = await Promise.all([get<PreviewInputs>(path), component()]);
  const { platform, platforms, catalog, settings, learned, request } = inputs;
  const source: Source = { component: bytes, catalog: JSON.stringify(catalog), settings, learned, request };
  const embed: Embed = ({ texts, ofTools }) => post("/vectors", { texts, of_tools: ofTools, platform });
  return { platform, platforms, source, embed, hasTools: catalog.tools.length > 0 };
}

export function PreviewView() {
  const { propose } = useActions();
  const [chosen, setChosen] = useState("");
  const loading = useLoading(`/preview?platform=${encodeURIComponent(chosen)}`, read);
  return (
    <Loaded from={loading} what="the preview">
      {({ platform, platforms, source, embed, hasTools }) =>
        hasTools ? (
          <Preview
            source={source}
            embed={embed}
            aside={
              platforms.length > 1 && (
                <select
                  aria-label="Platform"
                  value={platform}
                  onChange={({ target }) => setChosen(target.value)}
                >
                  {platforms.map((name) => (
                    <option key={name}>{name}</option>
                  ))}
                </select>
              )
            }
            keepLabel="Review and save"
            onKeep={(changes, saved) => {
              const aliases = changes.aliases && aliasChanges(saved.aliases, changes.aliases);
              setChosen(platform);
              propose("/settings", { platform, values: { ...changes, aliases } });
            }}
          />
        ) : (
          <NoTools />
        )
      }
    </Loaded>
  );
}
