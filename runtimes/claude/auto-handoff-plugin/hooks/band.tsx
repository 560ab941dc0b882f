// The band above the prompt.
import type { On } from 'claude-code'

import { changeBand, readBand, wordsOf } from './notice'
import { press } from './pickup'

export function drawBand(on: On): void {
  on('ui.render', { component: 'AbovePrompt' }, async ($, e, next) => {
    const band = await readBand($)
    const { notice } = band
    if (!notice || band.isDismissed || e.props.hasSurvey) return next(e)

    const { Box, Button, Text } = $.ui.resolve(e)
    const saved = notice.kind === 'saved' ? notice : null
    const canRetire = e.surface === 'desktop'
    const retires = canRetire && band.retires
    // Letters, not digits: a digit typed at an empty prompt would press the button.
    return (
      <Box flexDirection="column">
        <Text>{wordsOf(notice)}</Text>
        {saved?.trouble ? <Text>{saved.trouble}</Text> : null}
        <Box gap="sm">
          {saved ? (
            <Button
              key="pickup"
              label={retires ? `Retire and copy ${saved.saved.pickup}` : 'Clear and /prime'}
              hotkey="c"
              variant="primary"
              onPress={() => press($, retires)}
            />
          ) : null}
          {saved && canRetire ? (
            <Button
              key="retire"
              label={`${retires ? '☑' : '☐'} Retire this session`}
              onPress={() => changeBand($, { retires: !retires })}
            />
          ) : null}
          <Button
            key="dismiss"
            label="Dismiss"
            hotkey="d"
            onPress={() => changeBand($, { isDismissed: true })}
          />
        </Box>
      </Box>
    )
  })
}
