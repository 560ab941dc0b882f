/** What `beacon handoff draft finish` prints. `fallback` is why no draft was saved. */
export type Saved = { path: string; project: string; pickup: string; fallback: string | null }

/** A window lasts from one `/clear` or compaction to the next. */
export type Window = {
  /** `compacted` is spent until the count is seen under the threshold. */
  trigger: 'armed' | 'spent' | 'compacted'
  limit: { size: number; threshold: number | null } | null
  saved: Saved | null
  /** The threshold's save, if it earned a block. */
  block: Saved | null
  isUnblocked: boolean
}

export type Step = 'rename' | 'copy' | 'archive'

export type Notice =
  | { kind: 'writing' }
  | { kind: 'failed'; why: string }
  | { kind: 'saved'; saved: Saved; isPressed: boolean; done: Step[]; trouble: string | null }

export type Band = { notice: Notice | null; isDismissed: boolean; retires: boolean }

declare module 'claude-code' {
  interface PluginState {
    'beacon-auto-handoff': { window: Window; band: Band }
  }
}
