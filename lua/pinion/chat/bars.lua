-- The words above the transcript and the prompt.
local M = {}

--- Text that 'statusline' and 'winbar' show as it is.
---@param text string
---@return string
function M.escape(text)
  return (text:gsub("%c", " "):gsub("%%", "%%%%"))
end

--- The model, thinking level, context use and cost.
---@param state pinion.ChatState
---@return string
function M.summary(state)
  local parts = { state.model or (state.sessionId and "no model" or "starting…") }
  table.insert(parts, state.thinking)
  table.insert(parts, state.model and state.context and ("%.0f%%"):format(state.context))
  table.insert(parts, state.model and ("$%.2f"):format(state.cost or 0))
  return table.concat(parts, " · ")
end

---@param state pinion.ChatState
---@return string
function M.transcript(state)
  local name = state.name and " · " .. state.name or ""
  return " %<" .. M.escape(vim.fn.fnamemodify(state.cwd, ":~") .. name)
end

---@param state pinion.ChatState
---@return string
function M.prompt(state)
  return " %<" .. M.escape(M.summary(state)) .. (state.busy and "%= %#PinionBusy#● " or "")
end

return M
