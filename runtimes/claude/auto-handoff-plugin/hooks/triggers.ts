// The saves that nobody asks for: at the threshold, and before a compaction.
import type { EngineInterface, On } from 'claude-code'

import { reasonOf, thresholdOf } from './beacon'
import { announce, readBand } from './notice'
import { inBackground, isSaving, save } from './save'
import { changeWindow, measure, readWindow, spendTrigger } from './window'
import { windowCleared, windowCompacted } from './window'

let knownFault: string | null = null

export function watchWindow(on: On): void {
  on('turn.complete', async ($, e, next) => {
    const result = await next(e)
    if (!e.agentId) await inBackground($, () => saveIfCrossed($))
    return result
  })

  on('session.compact', async ($, e, next) => {
    // A precompute empties nothing, and the compaction that uses it comes through here too.
    if (e.agentId || e.trigger === 'precompute') return next(e)
    if (!isSaving() && !(await readWindow($)).saved) await save($, 'compaction')
    const result = await next(e)
    if (result.messages) await windowCompacted($)
    return result
  }).catch((_, e, next) => next(e))

  on('session.end', async ($, e, next) => {
    await windowCleared($)
    await announce($, null)
    knownFault = null
    return next(e)
  })
}

/** Asks Beacon anew, so that a changed config or a repair needs no restart. */
export async function refreshLimit($: EngineInterface): Promise<void> {
  const size = (await $.session.usage()).context.window
  try {
    await changeWindow($, { limit: { size, threshold: await thresholdOf($, size) } })
    const { notice } = await readBand($)
    if (notice?.kind === 'failed' && notice.why === knownFault) await announce($, null)
    knownFault = null
  } catch (error) {
    const why = reasonOf(error)
    await changeWindow($, { limit: null })
    // Said once, or Dismiss would last only until the next turn.
    if (why !== knownFault) await announce($, { kind: 'failed', why })
    knownFault = why
  }
}

async function saveIfCrossed($: EngineInterface): Promise<void> {
  await refreshLimit($)
  if ((await measure($)) === 'over' && (await spendTrigger($))) await save($, 'threshold')
}
