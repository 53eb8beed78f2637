# The globals that selene knows: Lua 5.1's, and Neovim's.
base: lua51
globals:
  vim: { any: true }
  bit: { any: true }
  jit: { any: true }
