import { Button } from "../ui/kit.js";
import { Name, Tag } from "../ui/parts.js";
import { useActions } from "./actions.js";
import type { Miss } from "./documents.js";

const SETTLED = { pinned: "pinned", excluded: "excluded", absent: "no longer there" };

/** Tools that the model needed and had not been sent, each a click from being pinned where it was missed. */
export function Misses({ misses, describe }: { misses: Miss[]; describe: (miss: Miss) => string }) {
  return (
    <ul className="ts-rows">
      {misses.map((miss) => (
        <li key={miss.tool}>
          <div className="ts-line">
            <Name>{miss.tool}</Name>
            <span className="ts-hint">{describe(miss)}</span>
          </div>
          <Remedy {...miss} />
        </li>
      ))}
    </ul>
  );
}

function Remedy({ tool, platform, standing }: Miss) {
  const { write } = useActions();
  if (standing === "unknown") return null;
  if (standing !== "ranked")
    return <Tag tone={standing === "pinned" ? "good" : "plain"}>{SETTLED[standing]}</Tag>;
  const pin = () => write("/settings", { platform, values: { pin: [tool] } }, `pin ${platform} ${tool}`);
  return (
    <Button outlined aria-label={`Pin ${tool}`} onClick={() => void pin()}>
      Pin
    </Button>
  );
}
