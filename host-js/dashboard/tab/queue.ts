/** One profile's actions, and the notice of the last. */

import { messageOf, sentence } from "../ui/format.js";
import type { Tone } from "../ui/parts.js";

/** The backup that Undo restores, and the config that it may replace. */
export interface Undo {
  backup_path: string;
  revision: string;
  /** What the edit was about. Edits of one subject in a row are undone together. */
  subject: string;
}

export interface Notice {
  text: string;
  tone?: Tone;
  /** `null` where nothing is left to undo. A notice that says neither keeps that of the one before it. */
  undo?: Undo | null;
  /** Whether `undo` is for an edit before the action that `text` speaks of. */
  isOfEarlier?: boolean;
}

interface Watcher {
  onNotice: (notice?: Notice) => void;
  onEnd: () => void;
}

export class Queue {
  notice: Notice | undefined;
  #last = Promise.resolve(true);
  #watcher: Watcher | undefined;

  /** Reports to the tab that shows this profile, until the function that it returns is called. */
  watch(watcher: Watcher): () => void {
    this.#watcher = watcher;
    watcher.onNotice(this.notice);
    return () => (this.#watcher = undefined);
  }

  /** In turn, so that the notice that stays is that of the last edit made. Tells whether it succeeded. */
  run(task: () => Promise<Notice>): Promise<boolean> {
    const told = this.#last.then(task).then(this.tell);
    return (this.#last = told.then(() => true, this.fail).finally(() => this.#watcher?.onEnd()));
  }

  readonly tell = (notice?: Notice): void => {
    const keepsUndo = notice && notice.undo === undefined;
    this.notice = keepsUndo ? { ...notice, undo: this.notice?.undo, isOfEarlier: true } : notice;
    this.#watcher?.onNotice(this.notice);
  };

  readonly fail = (error: unknown): false => {
    this.tell({ text: sentence(messageOf(error)), tone: "bad" });
    return false;
  };
}
