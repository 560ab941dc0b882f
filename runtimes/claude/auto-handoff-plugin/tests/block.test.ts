import { expect, test } from 'claude-code/testing'
import type { Plugin } from 'claude-code/testing'

import { SLOW, world } from './world'

test('the block starts when the save is done, and gives the pickup line', async ($, on) => {
  const { is, turn, denial, clock } = world($, on)
  is.fork = 'slow'
  await turn(310_000)
  expect(await denial()).toBeUndefined()
  await clock.advance(SLOW)
  expect(await denial()).toMatch(/Tell the user .*\/prime shop/)
})

test('a save that failed blocks nothing, and is not tried at every turn', async ($, on) => {
  const { is, turn, denial, saves } = world($, on)
  is.beacon = 'cannot save'
  await turn(310_000)
  await turn(320_000)
  expect(await denial()).toBeUndefined()
  expect(saves()).toBe(1)
})

const other: Plugin = {
  name: 'other',
  register: on => {
    on('command.run', { command: 'look' }, async $ => ({
      text: (await $.tool.call({ tool: 'Bash', command: 'ls' })).deny ?? 'allowed',
    }))
  },
}

test('subagents, plugins and TaskStop are exempt', { plugins: [other] }, async ($, on) => {
  const { turn, denial, command } = world($, on)
  await turn(310_000)
  expect(await denial()).toBeDefined()
  const ofSubagent = { tool: 'Bash', command: 'ls', agentId: 'agent-1' } as const
  expect((await $.tool.call(ofSubagent)).deny).toBeUndefined()
  expect((await $.tool.call({ tool: 'TaskStop', task_id: '1' })).deny).toBeUndefined()
  expect((await command('look')).text).toBe('allowed')
})

test('the count is looked at before every denial, and Beacon is not run', async ($, on) => {
  const { is, turn, denial, runs } = world($, on)
  await turn(310_000)
  const before = runs.length
  for (const tokens of [undefined, 20_000]) {
    is.tokens = tokens
    expect(await denial()).toBeUndefined()
  }
  is.tokens = 310_000
  expect(await denial()).toBeDefined()
  expect(runs.length).toBe(before)
})

test('the gate fails open', async ($, on) => {
  const { is, turn, denial } = world($, on)
  await turn(310_000)
  is.isCountBroken = true
  expect(await denial()).toBeUndefined()
})

test('unblock lifts the block for this window alone', async ($, on) => {
  const { turn, denial, command, clear } = world($, on)
  await turn(310_000)
  await command('auto-handoff', 'unblock')
  await turn(320_000)
  expect(await denial()).toBeUndefined()
  await clear()
  await turn(310_000)
  expect(await denial()).toBeDefined()
})

test('unblock holds against a save that is still under way', async ($, on) => {
  const { is, turn, denial, command, clock, saves } = world($, on)
  is.fork = 'slow'
  await turn(310_000)
  await command('auto-handoff', 'unblock')
  await clock.advance(SLOW)
  expect(saves()).toBe(1)
  expect(await denial()).toBeUndefined()
})
