// What the band's button does: clear and prime, or retire the session in the desktop app.
import type { EngineInterface } from 'claude-code'

import type { Saved, Step } from '../types'
import { reasonOf } from './beacon'
import { amendSaved } from './notice'
import { prime } from './prime'

const SESSIONS = 'ccd_session_mgmt'
// Archiving ends the session, so it is last; the title keeps the pickup line findable after it.
const RETIREMENT: Step[] = ['rename', 'copy', 'archive']

export async function press($: EngineInterface, retires: boolean): Promise<void> {
  const notice = await amendSaved($, { isPressed: true, trouble: null })
  if (!notice || notice.isPressed) return
  try {
    await (retires ? retire($, notice.saved, notice.done) : clearAndPrime($, notice.saved))
  } catch (error) {
    const trouble = `${reasonOf(error)} Press again, or run /clear and ${notice.saved.pickup}`
    await amendSaved($, { isPressed: false, trouble })
  }
}

async function clearAndPrime($: EngineInterface, { project }: Saved): Promise<void> {
  await $.command.run({ command: 'clear' })
  await prime($, project)
}

async function retire($: EngineInterface, { pickup }: Saved, before: Step[]): Promise<void> {
  const done = [...before]
  for (const step of RETIREMENT.filter(each => !before.includes(each))) {
    if (step === 'rename')
      await manage($, 'set_session_title', { title: `⛔ HANDED OFF: ${pickup}` })
    if (step === 'copy') await $.ui.copy({ text: pickup, surface: 'desktop' })
    if (step === 'archive') await manage($, 'archive_session', { reason: `Handed off: ${pickup}` })
    done.push(step)
    await amendSaved($, { done })
  }
}

async function manage(
  $: EngineInterface,
  tool: string,
  more: Record<string, string>,
): Promise<void> {
  const { isError, content } = await $.mcp.call(SESSIONS, tool, { session_id: 'self', ...more })
  if (isError) throw new Error(`${tool} failed: ${content.map(block => block.text).join(' ')}`)
}
