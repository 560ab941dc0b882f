// Picking up, for /prime and for the button: a plugin cannot run its own command from a press.
import type { EngineInterface } from 'claude-code'

import { primingText, reasonOf } from './beacon'
import { announce } from './notice'

/** Gives the model the handoff and starts its turn. Answers with why it could not, or null. */
export async function prime($: EngineInterface, project: string): Promise<string | null> {
  try {
    const content = [{ type: 'text' as const, text: await primingText($, project) }]
    const { deny } = await $.session.append({ message: { type: 'user', content } })
    if (deny) throw new Error(deny)
    // The handoff is hidden and starts no turn. This line does, and says what the session is for.
    const text = `Pick up ${project || 'this project'} from Beacon's handoff.`
    $.clock.after(0, () => $.prompt.submit({ text, asUser: true }))
    return null
  } catch (error) {
    await announce($, { kind: 'failed', why: reasonOf(error) })
    return reasonOf(error)
  }
}
