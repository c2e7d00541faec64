import { Component, type ReactNode } from "react";

import { messageOf } from "../ui/format.js";
import { Blank } from "../ui/parts.js";

/** Keeps a fault in this tab from taking the rest of Hermes's dashboard with it. */
export class Boundary extends Component<{ children: ReactNode }, { fault?: string }> {
  override state: { fault?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { fault: messageOf(error) };
  }

  override render() {
    if (this.state.fault === undefined) return this.props.children;
    const fix =
      "After an upgrade, run `hermes tool-slimmer setup`, restart `hermes dashboard` and reload this page.";
    return <Blank failed title="The tab stopped" text={`${this.state.fault}. ${fix}`} />;
  }
}
