import { count } from "../ui/format.js";
import { Panel, Prose, Tag } from "../ui/parts.js";
import { useActions } from "./actions.js";
import type { Api } from "./api.js";
import type { Server } from "./documents.js";
import { Loaded, useLoading } from "./loading.js";

export function Servers({ platform }: { platform: string }) {
  const loading = useLoading<{ servers: Server[] }>(`/servers?platform=${encodeURIComponent(platform)}`);
  return (
    <Panel title="MCP servers">
      <Loaded from={loading} what="the servers">
        {({ servers }) =>
          servers.length ? (
            <ul className="ts-rows">
              {servers.map((server) => (
                <Row key={server.name} {...server} platform={platform} />
              ))}
            </ul>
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

function Row({ name, state, tools, description, note, switchable, platform }: Server & { platform: string }) {
  const { run } = useActions();
  const isOn = state === "active" || state === "unreachable";
  const flip = async (api: Api) => ({
    text: (await api.post<{ message: string }>("/servers/switch", { name, on: !isOn, platform })).message,
  });
  return (
    <li>
      <div>
        <div className="ts-line">
          <span className="ts-name">{name}</span>
          {tools !== null && <span className="ts-hint">{count(tools, "tool")}</span>}
          {state !== "active" && <Tag tone={state === "unreachable" ? "warn" : "plain"}>{state}</Tag>}
        </div>
        <p className="ts-hint">{note || description}</p>
      </div>
      <button
        className="ts-switch"
        role="switch"
        aria-label={name}
        aria-checked={isOn}
        disabled={!switchable}
        onClick={() => void run(flip)}
      />
    </li>
  );
}
