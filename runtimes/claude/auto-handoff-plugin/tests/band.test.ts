import { expect, test } from 'claude-code/testing'

import { SLOW, world } from './world'

const RETIREMENT = [
  'ccd_session_mgmt set_session_title {"session_id":"self","title":"⛔ HANDED OFF: /prime shop"}',
  'copy /prime shop',
  'ccd_session_mgmt archive_session {"session_id":"self","reason":"Handed off: /prime shop"}',
]

test('the band shows writing, saved and failed', async ($, on) => {
  const { is, turn, command, clock, bandText } = world($, on)
  expect(await bandText()).toBeUndefined()
  is.fork = 'slow'
  await turn(310_000)
  expect(await bandText()).toBe('Writing a handoff…')
  await clock.advance(SLOW)
  expect(await bandText()).toBe('Handoff saved: /notes/shop/1.md')
  Object.assign(is, { fork: 'answers', beacon: 'cannot save' })
  await command('next')
  expect(await bandText()).toBe('Handoff failed: the disk is full.')
})

test('a block outlives Dismiss', async ($, on) => {
  const { turn, band, bandText, denial } = world($, on)
  await turn(310_000)
  const drawn = await band()
  await drawn.press({ key: 'dismiss' })
  await drawn.unmount()
  expect(await bandText()).toBeUndefined()
  expect(await denial()).toBeDefined()
})

for (const surface of ['terminal', 'desktop'] as const) {
  test(`the button clears and then primes, once (${surface})`, async ($, on) => {
    const { turn, band, log, runs, clock } = world($, on)
    await turn(310_000)
    const drawn = await band(surface)
    expect((await drawn.find({ key: 'retire' })) !== undefined).toBe(surface === 'desktop')
    await Promise.allSettled([drawn.press({ key: 'pickup' }), drawn.press({ key: 'pickup' })])
    await clock.settle()
    expect(log.slice(3)).toEqual(['clear', 'prime', "prompt Pick up shop from Beacon's handoff."])
    expect(runs.at(-1)?.argv.slice(-4)).toEqual(['--session', 'new', '--', 'shop'])
  })
}

test('Retire renames, copies and archives, and a second press does nothing', async ($, on) => {
  const { turn, band, log } = world($, on)
  await turn(310_000)
  const drawn = await band('desktop')
  await drawn.press({ key: 'retire' })
  await Promise.all([drawn.press({ key: 'pickup' }), drawn.press({ key: 'pickup' })])
  await drawn.press({ key: 'pickup' })
  expect(log.slice(3)).toEqual(RETIREMENT)
})

for (const [tool, stepsBefore] of [
  ['set_session_title', 0],
  ['archive_session', 2],
] as const) {
  test(`Retire stops where ${tool} fails, and the next press does the rest`, async ($, on) => {
    const { is, turn, band, log } = world($, on)
    await turn(310_000)
    const drawn = await band('desktop')
    await drawn.press({ key: 'retire' })
    is.failingAppTool = tool
    await drawn.press({ key: 'pickup' })
    expect(log.slice(3)).toEqual(RETIREMENT.slice(0, stepsBefore))
    expect(await drawn.find({ type: 'Text', text: /failed: Busy/ })).toBeDefined()
    is.failingAppTool = ''
    await drawn.press({ key: 'pickup' })
    expect(log.slice(3)).toEqual(RETIREMENT)
  })
}

for (const [beacon, why] of [
  ['missing', /cannot run beacon: .*no such file/],
  ['crashes', /ImportError: click/],
  ['babbles', /cannot read beacon's answer/],
] as const) {
  test(`the session goes on and the band says why (Beacon: ${beacon})`, async ($, on) => {
    const { is, turn, bandText, denial, log } = world($, on)
    is.beacon = beacon
    await turn(310_000)
    expect(await bandText()).toMatch(why)
    expect(await denial()).toBeUndefined()
    expect(log).toEqual([])
  })
}

test('a dismissed fault stays away, and a repaired Beacon needs no restart', async ($, on) => {
  const { is, turn, band, bandText, saves } = world($, on)
  is.beacon = 'missing'
  await turn(310_000)
  const drawn = await band()
  await drawn.press({ key: 'dismiss' })
  await drawn.unmount()
  await turn(320_000)
  expect(await bandText()).toBeUndefined()
  is.beacon = 'works'
  await turn(330_000)
  expect(saves()).toBe(1)
})
