-- The chats of this Neovim, and which one a tab uses for which project.
local config = require("pinion.config")
local folder = require("pinion.folder")

local M = {}

--- The twin of ChatState in node/editor/protocol/chat.ts.
---@class pinion.ChatState
---@field cwd string
---@field busy boolean
---@field queued string[]
---@field waiting? boolean
---@field label? string
---@field statuses? string[]
---@field sessionId? string
---@field file? string
---@field name? string
---@field model? string
---@field thinking? string
---@field context? number
---@field cost? number

---@class (exact) pinion.Submission
---@field text? string Kept until the host has taken it
---@field from_draft? boolean

---@class (exact) pinion.Chat
---@field id string
---@field home string The folder that it was opened for
---@field state pinion.ChatState
---@field opened boolean Whether the present host knows it
---@field unsettled table<integer, pinion.Submission>
---@field unsaved? string What had streamed, and was in no session file, when the host ended
---@field transcript pinion.Transcript
---@field prompt pinion.Prompt

---@type pinion.Chat[]
M.all = {}
local last_id = 0
--- Which chat serves a folder in a tab, the latest last.
---@type { tab: integer, folder: string, chat: pinion.Chat }[]
local uses = {}

---@param id string?
---@return pinion.Chat?
function M.by_id(id)
  return vim.iter(M.all):find(function(chat)
    return chat.id == id
  end)
end

---@param cwd string
---@param id? string The id that a host already knows it by
---@return pinion.Chat
function M.add(cwd, id)
  last_id = math.max(last_id + 1, tonumber(id) or 0)
  local chat = {
    id = id or tostring(last_id),
    home = cwd,
    state = { cwd = cwd, busy = false, queued = {} },
    opened = id ~= nil,
    unsettled = {},
    transcript = { stale = true },
    prompt = {},
  }
  table.insert(M.all, chat)
  return chat
end

---@param chat pinion.Chat
function M.remove(chat)
  M.all = vim.tbl_filter(function(other)
    return other ~= chat
  end, M.all)
  uses = vim.tbl_filter(function(use)
    return use.chat ~= chat
  end, uses)
end

--- Makes a chat the one that this tab uses in the current folder's project.
---@param chat pinion.Chat
---@return pinion.Chat
function M.use(chat)
  table.insert(uses, { tab = vim.api.nvim_get_current_tabpage(), folder = folder.current(), chat = chat })
  return chat
end

--- The chat for the current folder's project: its git work tree or, outside git, a folder above that has a chat.
---@param any_tab? boolean If this tab has none, take the latest of another
---@return pinion.Chat?
function M.find(any_tab)
  local cwd, tab = folder.current(), vim.api.nvim_get_current_tabpage()
  local root = vim.fs.root(cwd, ".git")
  local own, latest
  for _, use in ipairs(uses) do
    local serves = vim.fs.root(use.folder, ".git") == root and (root or vim.fs.relpath(use.folder, cwd))
    -- A chat whose folder was deleted makes way for a new one.
    if serves and (use.folder == cwd or vim.uv.fs_stat(use.folder)) then
      own, latest = use.tab == tab and use.chat or own, use.chat
    end
  end
  -- A chat that opens in a tab of its own belongs to none of the others.
  return own or (any_tab or config.values.window.layout == "tab") and latest or nil
end

--- The chat that the cursor is in, or else this tab's for the current folder, which is made if there is none.
---@param any_tab? boolean
---@return pinion.Chat
function M.current(any_tab)
  return M.by_id(vim.b.pinion_chat) or M.find(any_tab) or M.use(M.add(folder.current()))
end

return M
