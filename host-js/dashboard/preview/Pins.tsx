import { useId, useRef, useState } from "react";

import { Link, Name } from "../ui/parts.js";
import { namesWith } from "./names.js";
import type { Grounds } from "./types.js";

const SUGGESTIONS = 12;

interface Props {
  pins: string[];
  /** Every tool in the catalog. */
  names: string[];
  grounds?: Grounds;
  onPin: (name: string, on: boolean) => void;
}

/** Why a pin has no effect, if it has none. */
function flawOf(pin: string, grounds?: Grounds): string | undefined {
  const meant = grounds?.names[pin];
  if (!meant) return undefined;
  const tools = grounds.tools.filter(({ name }) => meant.includes(name));
  if (tools.some(({ sent }) => sent)) return undefined;
  if (!tools[0]) return "absent";
  return tools[0].why === "disabled_servers" ? "server off" : "excluded";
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
        if (!matches[0]) return;
        onPin(matches[0], true);
        setTyped("");
      }}
    >
      <label htmlFor={id}>Pins, always sent</label>
      <span ref={list} tabIndex={-1} className="ts-chips">
        {pins.map((pin) => (
          <span key={pin} className="ts-chip">
            <Name>{pin}</Name>
            <span className="ts-warn">{flawOf(pin, grounds)}</span>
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
        placeholder="Add a tool by name, then Enter"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <datalist id={`${id}-names`}>
        {matches.slice(0, SUGGESTIONS).map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {typed.trim() && !matches.length && (
        <p className="ts-hint ts-warn">No other tool has that in its name.</p>
      )}
    </form>
  );
}
