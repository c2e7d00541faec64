import { type ReactNode, useId, useState } from "react";

import { Link, Name, Panel, Tag } from "../ui/parts.js";
import type { Draft } from "./draft.js";

const MODES: Record<Draft["mode"], string> = {
  hybrid: "Matches words, and reads misspelt ones.",
  keyword: "Matches words.",
  semantic: "Also compares meanings. Each message is embedded by the server, as the semantic settings say.",
  two_pass: "The model gets a catalog, and asks for the schemas that it needs.",
  router: "A classifier model picks toolsets. The preview calls no model, so it shows the fallback.",
  anthropic_tool_search: "Defers tools to Anthropic's search where the provider has it, and ranks elsewhere.",
  eager: "Sends every permitted tool.",
};

const SUGGESTIONS = 12;

interface Props {
  draft: Draft;
  /** Every tool in the catalog. */
  names: string[];
  /** Takes the place of the mode's own description. */
  modeNote?: string;
  isChanged: boolean;
  onChange: (change: Partial<Draft>) => void;
  /** The buttons that keep or drop the changes. */
  children: ReactNode;
}

export function Tuning({ draft, names, modeNote, isChanged, onChange, children }: Props) {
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
      <Pins pins={draft.pins} names={names} onChange={(pins) => onChange({ pins })} />
      <label className="ts-field">
        Aliases, one a line
        <textarea
          className="ts-mono"
          rows={2}
          spellCheck={false}
          placeholder="standup: calendar, meeting"
          value={draft.aliases}
          onChange={({ target }) => onChange({ aliases: target.value })}
        />
      </label>
      <div className="ts-actions">{children}</div>
    </Panel>
  );
}

function Pins({
  pins,
  names,
  onChange,
}: {
  pins: string[];
  names: string[];
  onChange: (pins: string[]) => void;
}) {
  const id = useId();
  const [typed, setTyped] = useState("");
  const part = typed.trim().toLowerCase();
  const matches = names.filter((name) => name.toLowerCase().includes(part) && !pins.includes(name));

  function add(name: string | undefined) {
    if (!name) return;
    onChange([...pins, name]);
    setTyped("");
  }

  return (
    <form
      className="ts-field"
      onSubmit={(event) => {
        event.preventDefault();
        if (part) add(matches.find((name) => name.toLowerCase() === part) ?? matches[0]);
      }}
    >
      <label htmlFor={id}>Pins, always sent</label>
      <span className="ts-chips">
        {pins.map((pin) => (
          <span key={pin} className="ts-chip">
            <Name>{pin}</Name>
            {!names.includes(pin) && <span className="ts-warn">absent</span>}
            <Link label={`Unpin ${pin}`} onClick={() => onChange(pins.filter((other) => other !== pin))}>
              ×
            </Link>
          </span>
        ))}
      </span>
      <input
        id={id}
        list={`${id}-names`}
        autoComplete="off"
        placeholder="Add a tool by name, then Enter"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <datalist id={`${id}-names`}>
        {matches.slice(0, SUGGESTIONS).map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {part && !matches.length && <p className="ts-hint ts-warn">No other tool has that in its name.</p>}
    </form>
  );
}
