import { count, moment, whole } from "../ui/format.js";
import { Fact, Panel, Prose } from "../ui/parts.js";
import type { Status, ToolUse } from "./documents.js";
import { Health, PrivacyPanel } from "./Health.js";
import { Loaded, type Loading, useLoading } from "./loading.js";
import { NoTools, Rebuild } from "./Rebuild.js";
import { Servers } from "./Servers.js";
import { ToolTable } from "./ToolTable.js";

export function Tools({ status, platform }: { status: Loading<Status>; platform: string }) {
  const loading = useLoading<ToolUse>(`/tools?platform=${encodeURIComponent(platform)}`);
  return (
    <div className="ts-tools">
      <Panel
        title="Tool index"
        aside={Boolean(loading.value?.tools.length) && <Rebuild platform={platform} />}
      >
        <Loaded from={loading} what="the tools">
          {({ platform, idle, index, requests, tools }) =>
            tools.length ? (
              <>
                <dl className="ts-facts ts-hint">
                  <Fact term="Size">
                    {count(tools.length, "tool")} on {platform}, about{" "}
                    {whole(tools.reduce((sum, { tokens }) => sum + tokens, 0))} tokens
                  </Fact>
                  <Fact term="Indexed">{index.updated_at ? moment(index.updated_at) : "not saved yet"}</Fact>
                  <Fact term="Path">
                    <code>{index.path}</code>
                  </Fact>
                  <Fact term="Checksum">
                    <code>{index.checksum ?? "none"}</code>
                  </Fact>
                </dl>
                {idle && (
                  <p className="ts-aside">
                    <Prose>{`None of the choices below is in force, since ${idle}.`}</Prose>
                  </p>
                )}
                <ToolTable platform={platform} tools={tools} requests={requests} />
              </>
            ) : (
              <NoTools platform={platform} />
            )
          }
        </Loaded>
      </Panel>
      <div className="ts-view">
        <Servers platform={platform} />
        <Health status={status} />
        <PrivacyPanel />
      </div>
    </div>
  );
}
