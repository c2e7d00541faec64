import type { ReactNode } from "react";

import { Panel, Prose, Tag } from "../ui/parts.js";
import type { Draft, Edits } from "./draft.js";
import { Pins } from "./Pins.js";
import type { Grounds } from "./types.js";

const MODES: Record<Draft["mode"], string> = {
  hybrid: "Matches words, and reads misspelt ones.",
  keyword: "Matches words.",
  semantic: "Also compares meanings. Each message is embedded by the server, as the semantic settings say.",
  two_pass: "The model gets a catalog, and asks for the schemas that it needs.",
  router: "A classifier model picks toolsets. The preview calls no model, so it shows the fallback.",
  anthropic_tool_search: "Defers tools to Anthropic's search where the provider has it, and ranks elsewhere.",
  eager: "Sends what the agent would send alone, less the excluded tools.",
};

interface Props {
  draft: Draft;
  /** Every tool in the catalog. */
  names: string[];
  grounds?: Grounds;
  /** Takes the place of the mode's own description. */
  modeNote?: string;
  aliasFault?: string;
  isChanged: boolean;
  onChange: (change: Edits) => void;
  onPin: (name: string, on: boolean) => void;
  onAliases: (text: string) => void;
  /** The buttons that keep or drop the changes. */
  children: ReactNode;
}

export function Tuning(props: Props) {
  const { draft, names, grounds, modeNote, aliasFault, isChanged, onChange, onPin, onAliases, children } =
    props;
  return (
    <Panel title="Settings" className="ts-tuning" aside={isChanged && <Tag tone="warn">not saved</Tag>}>
      <div className="ts-field-pair">
        <label className="ts-field">
          Mode
          <select
            value={draft.mode}
            onChange={({ target }) => onChange({ mode: target.value as Draft["mode"] })}
          >
            {Object.keys(MODES).map((mode) => (
              <option key={mode}>{mode}</option>
            ))}
          </select>
        </label>
        <label className="ts-field">
          top_k
          <input
            type="number"
            min={0}
            value={draft.topK}
            onChange={({ target }) => onChange({ topK: target.value })}
          />
        </label>
        <p className="ts-hint">{modeNote ?? MODES[draft.mode]}</p>
      </div>
      <Pins pins={draft.pins} names={names} grounds={grounds} onPin={onPin} />
      <label className="ts-field">
        Aliases, one a line
        <textarea
          className="ts-mono"
          rows={2}
          spellCheck={false}
          placeholder="standup: calendar, meeting"
          value={draft.aliases}
          onChange={({ target }) => onAliases(target.value)}
          aria-invalid={Boolean(aliasFault)}
        />
      </label>
      <p className="ts-hint ts-warn" role="status">
        <Prose>{aliasFault ?? ""}</Prose>
      </p>
      <div className="ts-actions">{children}</div>
    </Panel>
  );
}
