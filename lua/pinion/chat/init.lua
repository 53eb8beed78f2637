-- The chats, one for each project, and what passes between them and the host.
local events = require("pinion.editor.events")
local host = require("pinion.host")
local prompt = require("pinion.chat.prompt")
local queue = require("pinion.editor.queue")
local transcript = require("pinion.chat.transcript")
local window = require("pinion.chat.window")

local M = {}

--- The twin of ChatState in node/editor/protocol/chat.ts.
---@class pinion.ChatState
---@field cwd string
---@field busy boolean
---@field queued string[]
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

---@param id string
---@return pinion.Chat?
function M.by_id(id)
  return vim.iter(M.all):find(function(chat)
    return chat.id == id
  end)
end

--- The chat for the current folder: one opened in the same git work tree or, outside git, in a folder above.
---@return pinion.Chat?
function M.find()
  local cwd = vim.fn.getcwd()
  local root = vim.fs.root(cwd, ".git")
  return vim.iter(M.all):rfind(function(chat)
    return vim.fs.root(chat.home, ".git") == root and (root or vim.fs.relpath(chat.home, cwd)) ~= nil
  end)
end

---@return pinion.Chat
local function for_cwd()
  local chat = M.find()
  if not chat then
    local cwd = vim.fn.getcwd()
    chat = {
      id = tostring(#M.all + 1),
      home = cwd,
      state = { cwd = cwd, busy = false, queued = {} },
      opened = false,
      unsettled = {},
      transcript = { stale = true },
      prompt = {},
    }
    table.insert(M.all, chat)
  end
  return chat
end

--- The chat that the cursor is in, or else the current folder's.
---@return pinion.Chat
function M.current()
  return M.by_id(vim.b.pinion_chat) or for_cwd()
end

---@param chat pinion.Chat
---@param id integer
---@param accepted boolean
function M.judge(chat, id, accepted)
  local submission = chat.unsettled[id]
  local text = submission and submission.text
  if not text then
    return
  end
  submission.text = nil
  if accepted and submission.from_draft then
    prompt.remove(chat, text)
  elseif not accepted and not submission.from_draft then
    prompt.append(chat, text)
  end
end

---@param chat pinion.Chat
---@param id integer
function M.settle(chat, id)
  M.judge(chat, id, false)
  if chat.unsettled[id] then
    chat.unsettled[id] = nil
    events.fire({ name = "Settled", data = { cwd = chat.state.cwd } })
  end
end

--- Keeps all that a chat had with a host that has ended.
---@param chat pinion.Chat
---@param reason? string
local function orphan(chat, reason)
  chat.opened = false
  chat.unsaved = transcript.take_unsaved(chat) or chat.unsaved
  if #chat.state.queued > 0 then
    prompt.append(chat, table.concat(chat.state.queued, "\n\n"))
  end
  chat.state = vim.tbl_extend("force", chat.state, { busy = false, queued = {} })
  if reason then
    local sequel = chat.state.file and "\nYour next prompt continues this session." or ""
    transcript.say(chat, "✗ " .. reason .. sequel, "PinionError")
  end
  window.refresh(chat)
  for _, id in ipairs(vim.fn.sort(vim.tbl_keys(chat.unsettled), "n")) do
    M.settle(chat, id)
  end
end

---@return pinion.Chat[]
local function opened()
  return vim.tbl_filter(function(chat)
    return chat.opened
  end, M.all)
end

---@type pinion.HostListener
local listener = {
  on_progress = function(line)
    queue.push(function()
      for _, chat in ipairs(opened()) do
        transcript.say(chat, line, "PinionMuted")
      end
    end)
  end,
  on_down = function(reason)
    for _, chat in ipairs(opened()) do
      orphan(chat, reason)
    end
  end,
}

--- Makes sure that a host is running, or starting, and knows this chat.
---@param chat pinion.Chat
local function open(chat)
  if chat.opened then
    return
  end
  chat.opened = true
  host.start(listener)
  local state = chat.state
  local resume = state.file and { file = state.file, id = state.sessionId, unsaved = chat.unsaved }
  host.send("chat.open", { chat = chat.id, cwd = state.cwd, background = vim.o.background, resume = resume })
  prompt.report(chat)
  transcript.report(chat, true)
end

--- Sends an event about a chat, starting the host if need be.
---@param chat pinion.Chat
---@param event string
---@param params? table
function M.tell(chat, event, params)
  open(chat)
  host.send(event, vim.tbl_extend("force", params or {}, { chat = chat.id }))
end

--- Gets ready for a chat that the user seems about to want.
function M.prepare()
  if not M.find() then
    open(for_cwd())
  end
end

---@param chat pinion.Chat
function M.show(chat)
  open(chat)
  window.show(chat)
end

--- Shows the chat and goes to its prompt, adding `attachment` to the draft.
---@param attachment? string
function M.focus(attachment)
  local chat = M.current()
  queue.push(function()
    M.show(chat)
    if attachment then
      prompt.append(chat, attachment .. "\n")
    end
    window.focus_prompt(chat)
  end)
end

function M.toggle()
  local chat = M.current()
  if window.is_shown(chat) then
    window.hide()
  else
    M.focus()
  end
end

---@param chat pinion.Chat
---@param submission pinion.Submission
---@return integer id
local function track(chat, submission)
  last_id = last_id + 1
  chat.unsettled[last_id] = submission
  return last_id
end

---@class (exact) pinion.SendOpts
---@field chat? pinion.Chat
---@field command? boolean The text must be a slash command. It does not go to the draft if it fails
---@field follow_up? boolean Wait for the agent to finish, rather than steer it
---@field from_draft? boolean
---@field hidden? boolean Do not show the chat

---@param text string
---@param opts? pinion.SendOpts
function M.send(text, opts)
  opts = opts or {}
  local chat = opts.chat or M.current()
  M.tell(chat, "chat.submit", {
    id = track(chat, { text = not opts.command and text or nil, from_draft = opts.from_draft }),
    text = text,
    followUp = opts.follow_up == true,
    command = opts.command == true,
    env = vim.fn.environ(),
  })
  if not opts.command then
    require("pinion.chat.history").add(text)
  end
  if not opts.hidden then
    queue.push(function()
      window.show(chat)
      transcript.follow(chat)
    end)
  end
end

--- Stops the chat in sight, or else the current folder's.
function M.abort()
  local chat = window.shown_chat() or M.current()
  local id = track(chat, {})
  if chat.opened then
    M.tell(chat, "chat.abort", { id = id })
  else
    M.settle(chat, id)
  end
end

--- Replaces the host. Each chat continues its session.
function M.restart()
  local chat = window.shown_chat() or M.current()
  host.stop()
  -- An abort with nothing to stop settles as soon as the new host has drawn the session.
  M.tell(chat, "chat.abort", { id = track(chat, {}) })
end

-- After :cd to another project, the chat in sight gives way to that project's, unless it is in use.
vim.api.nvim_create_autocmd("DirChanged", {
  group = vim.api.nvim_create_augroup("PinionChats", {}),
  pattern = { "global", "tabpage" },
  callback = vim.schedule_wrap(function()
    queue.push(function()
      local shown = window.shown_chat()
      if shown and shown ~= M.find() and not shown.state.busy and prompt.text(shown) == "" then
        M.show(for_cwd())
      end
    end)
  end),
})

return M
