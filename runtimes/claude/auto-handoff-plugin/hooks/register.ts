import type { Register } from 'claude-code'

import { drawBand } from './band'
import { serveCommands } from './commands'
import { guardTools } from './gate'
import { watchWindow } from './triggers'

export const register: Register = on => {
  watchWindow(on)
  guardTools(on)
  serveCommands(on)
  drawBand(on)
}
