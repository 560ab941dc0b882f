"""Replace secrets with `[REDACTED]`, in time that grows only with the length of the text.

`patterns` says where a secret may stand, and `finding` runs them. `labels` judges the name before
a value, `values` finds the value's end, and `judging` tells a secret from code and placeholders.
`redactor` replaces what was found, and applies the user's own patterns.
"""

from .redactor import Redactor as Redactor
