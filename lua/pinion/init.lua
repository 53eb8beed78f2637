local M = {}

--- Overrides the defaults. The plugin works without it.
---@param opts? pinion.SetupOpts
function M.setup(opts)
  require("pinion.config").setup(opts)
end

--- Shows the chat and sends a prompt, or a `/command`, as if it had been typed there.
---@param text string
function M.prompt(text)
  vim.validate("text", text, "string")
  require("pinion.chat").send(text)
end

---@class (exact) pinion.Status: pinion.ChatState
---@field host "stopped"|"starting"|"running"

--- The state of the current folder's chat. Starts nothing.
---@return pinion.Status
function M.status()
  local chat = package.loaded["pinion.chat"] and require("pinion.chat.registry").find(true)
  local host = package.loaded["pinion.host"] and require("pinion.host").status() or "stopped"
  return vim.tbl_extend("force", chat and vim.deepcopy(chat.state) or { busy = false, queued = {} }, { host = host })
end

--- A few words for 'statusline', with `%` escaped. Empty until a chat has a model.
---@return string
function M.statusline()
  local status = M.status()
  if not status.model then
    return ""
  end
  local bars = require("pinion.chat.bars")
  local parts = { (status.busy and "● " or "") .. bars.summary(status), unpack(status.statuses or {}) }
  return bars.escape(table.concat(parts, " · "))
end

return M
