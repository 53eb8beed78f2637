-- Earlier prompts, shared by all chats and Neovims: one JSON string a line, oldest first.
local store = require("pinion.chat.store")

local M = {}

local FILE = "history.jsonl"
local KEPT = 500

---@param text string
function M.add(text)
  if not store.may_be_secret(text) then
    store.write(FILE, vim.json.encode(text) .. "\n", "a")
  end
end

--- Each prompt once, newest first.
---@return string[]
function M.list()
  local lines = vim.split(store.read(FILE), "\n", { trimempty = true })
  if #lines > 2 * KEPT then
    lines = vim.list_slice(lines, #lines - KEPT + 1)
    store.write(FILE, table.concat(lines, "\n") .. "\n", "w")
  end
  local prompts, seen = {}, {}
  for index = #lines, 1, -1 do
    local ok, text = pcall(vim.json.decode, lines[index])
    if ok and type(text) == "string" and not seen[text] then
      seen[text] = true
      table.insert(prompts, text)
    end
  end
  return prompts
end

return M
