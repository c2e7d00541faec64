import { type ReactNode, useId, useRef, useState } from "react";

import { commaList, count } from "../ui/format.js";
import { Link, Name } from "../ui/parts.js";
import { namesWith } from "./names.js";
import type { Grounds } from "./types.js";

const SUGGESTIONS = 12;
const FLAWS: Partial<Record<string, string>> = {
  disabled_servers: "server off",
  own_search: "behind the search",
};

interface Props {
  pins: string[];
  /** Every tool in the catalog. */
  names: string[];
  grounds?: Grounds;
  onPin: (name: string, on: boolean) => void;
}

/** What a pin comes to, unless that is one tool which is sent. */
function noteOn(pin: string, grounds?: Grounds): ReactNode {
  const meant = grounds?.names[pin];
  if (!meant) return undefined;
  const tools = grounds.tools.filter(({ name }) => meant.includes(name));
  const sent = tools.filter((tool) => tool.sent).length;
  if (sent) return sent > 1 && <span title={meant.join(", ")}>{count(sent, "tool")}</span>;
  return (
    <span className="ts-warn">{tools[0] ? (FLAWS[tools[0].why] ?? "excluded") : "matches no tool"}</span>
  );
}

export function Pins({ pins, names, grounds, onPin }: Props) {
  const id = useId();
  const list = useRef<HTMLSpanElement>(null);
  const [typed, setTyped] = useState("");
  const matches = namesWith(typed, names).filter((name) => !pins.includes(name));

  function unpin(pin: string) {
    onPin(pin, false);
    list.current?.focus();
  }

  return (
    <form
      className="ts-field"
      onSubmit={(event) => {
        event.preventDefault();
        for (const name of commaList(typed)) onPin(name, true);
        setTyped("");
      }}
    >
      <label htmlFor={id}>Pins, always sent</label>
      <span ref={list} tabIndex={-1} className="ts-chips">
        {pins.map((pin) => (
          <span key={pin} className="ts-chip">
            <Name>{pin}</Name>
            {noteOn(pin, grounds)}
            <Link label={`Unpin ${pin}`} onClick={() => unpin(pin)}>
              ×
            </Link>
          </span>
        ))}
      </span>
      <input
        id={id}
        list={`${id}-names`}
        autoComplete="off"
        placeholder="Add a name or a pattern, then Enter"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <datalist id={`${id}-names`}>
        {matches.slice(0, SUGGESTIONS).map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {pins.includes(typed.trim()) && <p className="ts-hint">That is pinned already.</p>}
    </form>
  );
}
