import type { Embed } from "../preview/engine.js";
import { Preview } from "../preview/Preview.js";
import type { SkillsFor } from "../preview/Skills.js";
import type { Source } from "../preview/types.js";
import { useActions } from "./actions.js";
import type { Api } from "./api.js";
import type { PreviewInputs } from "./documents.js";
import { Loaded, useLoading } from "./loading.js";
import { NoTools } from "./Rebuild.js";

async function read(api: Api, path: string) {
  const [inputs, bytes] = await Promise.all([api.get<PreviewInputs>(path), api.component()]);
  const { platform, idle, catalog, settings, learned, request } = inputs;
  const source: Source = { component: bytes, catalog: JSON.stringify(catalog), settings, learned, request };
  const embed: Embed = ({ texts, ofTools }) => api.post("/vectors", { texts, of_tools: ofTools, platform });
  const ask: SkillsFor = (message) => api.post("/skills", { message, platform });
  const skillsFor = inputs.has_skills ? ask : undefined;
  return { platform, idle, source, embed, skillsFor, hasTools: catalog.tools.length > 0 };
}

export function PreviewView({ platform }: { platform: string }) {
  const { propose } = useActions();
  const loading = useLoading(`/preview?platform=${encodeURIComponent(platform)}`, read);
  return (
    <Loaded from={loading} what="the preview">
      {({ platform, idle, source, embed, skillsFor, hasTools }) =>
        hasTools ? (
          <Preview
            source={source}
            platform={platform}
            embed={embed}
            skillsFor={skillsFor}
            idle={idle}
            keepLabel="Review and save"
            onKeep={(values) => propose("/settings", { platform, values })}
          />
        ) : (
          <NoTools platform={platform} />
        )
      }
    </Loaded>
  );
}
