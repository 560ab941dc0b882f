// What the band has to say.
import { atom, read, update } from 'claude-code'
import type { EngineInterface } from 'claude-code'

import type { Band, Notice } from '../types'

type SavedNotice = Extract<Notice, { kind: 'saved' }>

const QUIET: Band = { notice: null, isDismissed: false, retires: false }
const current = atom({ plugin: 'beacon-auto-handoff', key: 'band' } as const, QUIET)

export async function readBand($: EngineInterface): Promise<Band> {
  return read($, current)
}

export async function changeBand($: EngineInterface, change: Partial<Band>): Promise<void> {
  await update($, current, band => ({ ...band, ...change }))
}

export async function announce($: EngineInterface, notice: Notice | null): Promise<void> {
  await changeBand($, { notice, isDismissed: false })
}

/** Changes the notice of a save, and gives what it was before; null if there is none. */
export async function amendSaved(
  $: EngineInterface,
  change: Partial<SavedNotice>,
): Promise<SavedNotice | null> {
  let before: SavedNotice | null = null
  await update($, current, band => {
    before = band.notice?.kind === 'saved' ? band.notice : null
    return before ? { ...band, notice: { ...before, ...change } } : band
  })
  return before
}

export function wordsOf(notice: Notice): string {
  if (notice.kind === 'writing') return 'Writing a handoff…'
  if (notice.kind === 'failed') return `Handoff failed: ${notice.why}`
  const { path, fallback } = notice.saved
  return fallback ? `Saved Beacon's own brief, as ${fallback}: ${path}` : `Handoff saved: ${path}`
}
