"""An assignment that is ready to grade."""

from mlgrade.runners.authored.key import Key

Opened = Key
