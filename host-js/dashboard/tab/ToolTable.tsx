import { useMemo, useState } from "react";

import { count, whole } from "../ui/format.js";
import { Button } from "../ui/kit.js";
import { Blank, Name } from "../ui/parts.js";
import { type Standing, useActions } from "./actions.js";
import type { Tool } from "./documents.js";

const FIRST_ROWS = 15;
const MORE_ROWS = 100;
const COLUMNS = { name: "Tool", tokens: "Tokens", sent: "Sent", called: "Called", missed: "Missed" };
const STANDINGS: Record<Standing, string> = { pinned: "Always", ranked: "As needed", excluded: "Never" };

type Key = keyof typeof COLUMNS;

const classOf = (key: Key) =>
  ({ name: "ts-grow", tokens: "ts-number" })[key as string] ?? "ts-number ts-roomy";

export function ToolTable({ tools, requests }: { tools: Tool[]; requests: number }) {
  const [query, setQuery] = useState("");
  const [order, setOrder] = useState<Key>("called");
  const [shown, setShown] = useState(FIRST_ROWS);
  const sorted = useMemo(
    () =>
      (order === "name" ? tools : tools.toSorted((a, b) => b[order] - a[order] || b.tokens - a.tokens)).map(
        (tool) => ({
          tool,
          name: tool.name.toLowerCase(),
          text: `${tool.name} ${tool.toolset} ${tool.description}`.toLowerCase(),
        }),
      ),
    [tools, order],
  );
  const words = query.toLowerCase().split(/\s+/);
  const hasAll = (text: string) => words.every((word) => text.includes(word));
  const found = sorted
    .filter(({ text }) => hasAll(text))
    .sort((a, b) => Number(hasAll(b.name)) - Number(hasAll(a.name)));

  return (
    <>
      <input
        type="search"
        aria-label="Search the tools"
        placeholder="Search names, toolsets and descriptions"
        value={query}
        onChange={({ target }) => {
          setQuery(target.value);
          setShown(FIRST_ROWS);
        }}
      />
      {found.length ? (
        <table className="ts-table">
          <thead>
            <tr>
              {(Object.keys(COLUMNS) as Key[]).map((key) => (
                <th
                  key={key}
                  className={classOf(key)}
                  aria-sort={key !== order ? undefined : key === "name" ? "ascending" : "descending"}
                >
                  <button onClick={() => setOrder(key)}>{COLUMNS[key]}</button>
                </th>
              ))}
              <th>Include</th>
            </tr>
          </thead>
          <tbody>
            {found.slice(0, shown).map(({ tool }) => (
              <Row key={tool.name} tool={tool} />
            ))}
          </tbody>
        </table>
      ) : (
        <Blank
          title="No tool matches"
          text="This searches for the words as typed. The preview shows what a message finds."
        />
      )}
      <div className="ts-line ts-spread">
        <p className="ts-hint" role="status">
          {whole(Math.min(shown, found.length))} of {count(found.length, "tool")}. Use is over the last{" "}
          {count(requests, "request")}.
        </p>
        {found.length > shown && (
          <Button outlined onClick={() => setShown(shown + MORE_ROWS)}>
            Show more
          </Button>
        )}
      </div>
    </>
  );
}

function Row({ tool }: { tool: Tool }) {
  return (
    <tr>
      <td className="ts-grow">
        <details className="ts-tool">
          <summary>
            <Name>{tool.name}</Name> <span className="ts-toolset">{tool.toolset}</span>
            <span className="ts-hint ts-gist">{tool.description.slice(0, 160)}</span>
          </summary>
          <p className="ts-hint">{tool.description}</p>
        </details>
      </td>
      {(["tokens", "sent", "called", "missed"] as const).map((key) => (
        <td key={key} className={`${classOf(key)} ${tool[key] ? "" : "ts-faint"}`}>
          {whole(tool[key])}
        </td>
      ))}
      <td>
        <StandingOf tool={tool} />
      </td>
    </tr>
  );
}

function StandingOf({ tool }: { tool: Tool }) {
  const { setStanding } = useActions();
  const [pending, setPending] = useState<{ of: Tool; standing: Standing }>();
  if (tool.bridge) return <span className="ts-hint">built in</span>;
  if (tool.excluded_by && tool.excluded_by !== "disabled_tools") {
    return (
      <span className="ts-hint ts-warn" title={`Excluded by ${tool.excluded_by}`}>
        switched off
      </span>
    );
  }
  const saved = tool.excluded_by ? "excluded" : tool.pinned ? "pinned" : "ranked";
  return (
    <select
      aria-label={`Include ${tool.name}`}
      data-standing={saved}
      value={pending?.of === tool ? pending.standing : saved}
      onChange={({ target }) => {
        const standing = target.value as Standing;
        setPending({ of: tool, standing });
        void setStanding(tool.name, standing);
      }}
    >
      {Object.entries(STANDINGS).map(([standing, label]) => (
        <option key={standing} value={standing}>
          {label}
        </option>
      ))}
    </select>
  );
}
