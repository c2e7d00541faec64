import { useEffect, useMemo, useRef, useState } from "react";

import { count, whole, wordsFor } from "../ui/format.js";
import { Button } from "../ui/kit.js";
import { Blank, Name, Prose } from "../ui/parts.js";
import { WHY } from "../ui/words.js";
import { useActions } from "./actions.js";
import type { Standing, Tool, ToolUse } from "./documents.js";
import { useChoice } from "./profile.js";

const FIRST_ROWS = 15;
const MORE_ROWS = 100;
const COLUMNS = { name: "Tool", tokens: "Tokens", sent: "Sent", called: "Called", missed: "Missed" };
const STANDINGS: Record<Standing, string> = { pinned: "Always", ranked: "As needed", excluded: "Never" };

/** The causes that need no words beside the menu. */
const SHOWN_BY_MENU = ["", "always_include", "disabled_tools", "bridge", "recovery_tool", "nothing_hidden"];

type Key = keyof typeof COLUMNS;

const classOf = (key: Key) =>
  ({ name: "ts-grow", tokens: "ts-number" })[key as string] ?? "ts-number ts-roomy";

export function ToolTable({ platform, tools, requests }: Pick<ToolUse, "platform" | "tools" | "requests">) {
  const [query, setQuery] = useChoice("search", "");
  const [order, setOrder] = useChoice<Key>("order", "called");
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
              <Row key={`${platform} ${tool.name}`} tool={tool} platform={platform} />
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
          {whole(Math.min(shown, found.length))} of {count(found.length, "tool")}.{" "}
          {requests
            ? `Use is over the last ${count(requests, "request")} on ${platform}.`
            : `No recent request is from ${platform}.`}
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

function Row({ tool, platform }: { tool: Tool; platform: string }) {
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
        {!SHOWN_BY_MENU.includes(tool.why) && (
          <p className={`ts-why ${tool.standing === "excluded" ? "" : "ts-good"}`}>
            <Prose>{wordsFor(WHY, tool.why)}</Prose>
          </p>
        )}
      </td>
      {(["tokens", "sent", "called", "missed"] as const).map((key) => (
        <td key={key} className={`${classOf(key)} ${tool[key] ? "" : "ts-faint"}`}>
          {whole(tool[key])}
        </td>
      ))}
      <td>
        <StandingOf tool={tool} platform={platform} />
      </td>
    </tr>
  );
}

function StandingOf({ tool, platform }: { tool: Tool; platform: string }) {
  const { write } = useActions();
  // What was chosen is shown until the tools are read again after the last write.
  const [pending, setPending] = useState<Standing>();
  const writing = useRef(0);
  useEffect(() => {
    if (!writing.current) setPending(undefined);
  }, [tool]);

  async function choose(standing: Standing) {
    setPending(standing);
    writing.current++;
    const body = { tool: tool.name, standing, platform };
    const isSaved = await write("/tools/standing", body, `standing ${platform} ${tool.name}`);
    if (!--writing.current && !isSaved) setPending(undefined);
  }

  if (tool.bridge) return <span className="ts-hint">built in</span>;
  if (tool.standing === "excluded" && tool.why !== "disabled_tools") {
    return <span className="ts-hint ts-warn">switched off</span>;
  }
  return (
    <select
      aria-label={`Include ${tool.name}`}
      data-standing={tool.standing}
      value={pending ?? tool.standing}
      onChange={({ target }) => void choose(target.value as Standing)}
    >
      {Object.entries(STANDINGS).map(([standing, label]) => (
        <option key={standing} value={standing}>
          {label}
        </option>
      ))}
    </select>
  );
}
