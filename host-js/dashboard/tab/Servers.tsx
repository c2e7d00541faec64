import { count, whole } from "../ui/format.js";
import { Panel, Prose, Tag } from "../ui/parts.js";
import { useActions } from "./actions.js";
import type { Savings, Server, ServerUse } from "./documents.js";
import { Loaded, useLoading } from "./loading.js";

const DAYS = 30;

export function Servers({ platform }: { platform: string }) {
  const loading = useLoading<{ servers: Server[] }>(`/servers?platform=${encodeURIComponent(platform)}`);
  // Of every platform, since a switch applies to them all.
  const uses = useLoading<Savings>(`/savings?days=${DAYS}`).value?.servers ?? [];
  return (
    <Panel title="MCP servers">
      <Loaded from={loading} what="the servers">
        {({ servers }) =>
          servers.length ? (
            <>
              <ul className="ts-rows">
                {servers.map((server) => (
                  <Row
                    key={server.name}
                    server={server}
                    usage={uses.find((each) => each.server === server.name)}
                    platform={platform}
                  />
                ))}
              </ul>
              {uses.length > 0 && (
                <p className="ts-hint">
                  Tokens are what a server costs if all its tools are sent. Calls and misses are of the last{" "}
                  {DAYS} days, on every platform.
                </p>
              )}
            </>
          ) : (
            <p className="ts-hint">
              <Prose>None is configured. Add one with `hermes mcp add`.</Prose>
            </p>
          )
        }
      </Loaded>
    </Panel>
  );
}

function Row({ server, usage, platform }: { server: Server; usage?: ServerUse; platform: string }) {
  const { write } = useActions();
  const { name, state, description, note, switchable } = server;
  const tools = server.tools ?? usage?.tools;
  const isOn = state === "active" || state === "unreachable";
  const flip = () => write("/servers/switch", { name, on: !isOn, platform }, `switch ${name} ${!isOn}`);
  return (
    <li>
      <div>
        <div className="ts-line">
          <span className="ts-name">{name}</span>
          {tools !== undefined && <span className="ts-hint">{count(tools, "tool")}</span>}
          {state !== "active" && <Tag tone={state === "unreachable" ? "warn" : "plain"}>{state}</Tag>}
        </div>
        {usage && <Usage {...usage} />}
        <p className="ts-hint">{note || description}</p>
      </div>
      <button
        className="ts-switch"
        role="switch"
        aria-label={name}
        aria-checked={isOn}
        disabled={!switchable}
        onClick={() => void flip()}
      />
    </li>
  );
}

function Usage({ tokens, calls, misses, unused_days: days }: ServerUse) {
  return (
    <p className="ts-hint">
      {whole(tokens)} tokens ·{" "}
      {days ? (
        <span className="ts-warn">never used in {count(days, "day")}</span>
      ) : (
        `${count(calls, "call")} · ${count(misses, "miss", "misses")}`
      )}
    </p>
  );
}
