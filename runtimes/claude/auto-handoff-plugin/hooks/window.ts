// What has happened since the context window last emptied.
import { atom, read, update } from 'claude-code'
import type { EngineInterface } from 'claude-code'

import type { Window } from '../types'

const FRESH: Window = {
  trigger: 'armed',
  limit: null,
  saved: null,
  block: null,
  isUnblocked: false,
}
const current = atom({ plugin: 'beacon-auto-handoff', key: 'window' } as const, FRESH)

let serial = 0

/** Changes when the window empties, so that slow work can tell that it has been overtaken. */
export function windowSerial(): number {
  return serial
}

export async function readWindow($: EngineInterface): Promise<Window> {
  return read($, current)
}

export async function changeWindow($: EngineInterface, change: Partial<Window>): Promise<void> {
  await update($, current, window => ({ ...window, ...change }))
}

export async function windowCleared($: EngineInterface): Promise<void> {
  serial += 1
  await changeWindow($, FRESH)
}

export async function windowCompacted($: EngineInterface): Promise<void> {
  serial += 1
  const { trigger, limit } = await readWindow($)
  await changeWindow($, { ...FRESH, limit, trigger: trigger === 'armed' ? 'armed' : 'compacted' })
}

/** Whether the count is at the threshold now. A count under it after a compaction arms again. */
export async function measure($: EngineInterface): Promise<'over' | 'under' | 'unknown'> {
  const { tokens, window: size } = (await $.session.usage()).context
  const { limit, trigger } = await readWindow($)
  if (tokens === undefined || !limit?.threshold || limit.size !== size) return 'unknown'
  if (tokens >= limit.threshold) return 'over'
  if (trigger === 'compacted') await changeWindow($, { trigger: 'armed' })
  return 'under'
}

/** True for one caller only, until the trigger is armed again. */
export async function spendTrigger($: EngineInterface): Promise<boolean> {
  let wasArmed = false
  await update($, current, (window): Window => {
    wasArmed = window.trigger === 'armed'
    return wasArmed ? { ...window, trigger: 'spent' } : window
  })
  return wasArmed
}
