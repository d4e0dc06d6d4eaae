name: machine
cases:
  - { command: shutdown -h now, tier: 3 }
