import { Button } from "../ui/kit.js";
import { Name, Tag } from "../ui/parts.js";
import { useActions } from "./actions.js";
import type { Miss } from "./documents.js";

interface Props {
  misses: Miss[];
  pins: string[];
  platform?: string;
  describe: (miss: Miss) => string;
}

/** Tools that the model needed and had not been sent, each a click from being pinned. */
export function Misses({ misses, pins, platform, describe }: Props) {
  const { setStanding } = useActions();
  return (
    <ul className="ts-rows">
      {misses.map((miss) => (
        <li key={miss.tool}>
          <div className="ts-line">
            <Name>{miss.tool}</Name>
            <span className="ts-hint">{describe(miss)}</span>
          </div>
          {pins.includes(miss.tool) ? (
            <Tag tone="good">pinned</Tag>
          ) : (
            <Button
              outlined
              aria-label={`Pin ${miss.tool}`}
              onClick={() => void setStanding(miss.tool, "pinned", platform)}
            >
              Pin
            </Button>
          )}
        </li>
      ))}
    </ul>
  );
}
