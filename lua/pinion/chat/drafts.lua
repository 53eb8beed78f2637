-- Drafts on disk. Each folder has one that waits for its next prompt buffer, and each living buffer keeps a copy of
-- its own, since a Neovim that is killed or loses its terminal unloads nothing.
local store = require("pinion.chat.store")

local M = {}

local COPY_MS = 250

--- The texts that are about to be copied, by file.
---@type table<string, string>
local due = {}

--- The drafts that the disk would not take, by folder.
---@type table<string, string[]>
local unsaved = {}

---@param chat pinion.Chat
---@return string
local function key_of(chat)
  return vim.fn.sha256(chat.home):sub(1, 16)
end

---@param chat pinion.Chat
---@return string
local function copy_of(chat)
  return ("drafts/%s.%d.%s"):format(key_of(chat), vim.uv.os_getpid(), chat.id)
end

---@param text string
---@return boolean
local function is_worth_keeping(text)
  return text:find("%S") ~= nil and not store.may_be_secret(text)
end

--- Notes what a buffer holds now.
---@param chat pinion.Chat
---@param text string
function M.copy(chat, text)
  local file = copy_of(chat)
  if not due[file] then
    vim.defer_fn(function()
      if is_worth_keeping(due[file]) then
        store.write(file, due[file], "w")
      else
        store.remove(file)
      end
      due[file] = nil
    end, COPY_MS)
  end
  due[file] = text
end

--- Leaves a buffer's last text for the next one, after any that another has left.
---@param chat pinion.Chat
---@param text string
function M.leave(chat, text)
  local file = "drafts/" .. key_of(chat)
  if is_worth_keeping(text) and not store.write(file, (store.read(file) == "" and "" or "\n\n") .. text, "a") then
    -- The copy stays too, for the next Neovim.
    unsaved[chat.home] = vim.list_extend(unsaved[chat.home] or {}, { text })
    return
  end
  M.copy(chat, "")
  store.remove(copy_of(chat))
end

--- Takes all that was left for a chat's folder, by a buffer or by a Neovim that has died.
---@param chat pinion.Chat
---@return string
function M.take(chat)
  local key, texts = key_of(chat), unsaved[chat.home] or {}
  unsaved[chat.home] = nil
  for _, name in ipairs(store.list("drafts")) do
    local pid = tonumber(name:match("^" .. key .. "%.(%d+)%."))
    if name == key or (pid and vim.uv.kill(pid, 0) ~= 0) then
      table.insert(texts, store.read("drafts/" .. name))
      store.remove("drafts/" .. name)
    end
  end
  return table.concat(texts, "\n\n")
end

return M
