// The block: after the threshold's save, the model's tools are refused.
import type { EngineInterface, On } from 'claude-code'

import type { Saved } from '../types'
import { measure, readWindow } from './window'

export function guardTools(on: On): void {
  on('tool.call', async ($, e, next) => {
    const isExempt = e.agentId || next.origin.plugin !== 'engine' || e.tool === 'TaskStop'
    const block = isExempt ? null : await blockInForce($)
    return block ? { deny: denial(block) } : next(e)
  }).catch((_, e, next) => next(e))
}

export async function blockInForce($: EngineInterface): Promise<Saved | null> {
  // The count is taken each time: a block that outlived its window would catch the next /prime.
  const isOver = (await measure($)) === 'over'
  const { block, isUnblocked } = await readWindow($)
  return isOver && !isUnblocked ? block : null
}

function denial({ path, pickup }: Saved): string {
  return (
    `This session has passed its token threshold, and Beacon saved a handoff to ${path}. ` +
    'Call no more tools. Tell the user to run /clear and then this pickup line: ' +
    `${pickup}\nTo go on here instead, the user can run /auto-handoff unblock.`
  )
}
