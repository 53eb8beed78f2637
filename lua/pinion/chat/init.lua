-- What passes between the chats and the host.
local events = require("pinion.editor.events")
local host = require("pinion.host")
local prompt = require("pinion.chat.prompt")
local queue = require("pinion.editor.queue")
local registry = require("pinion.chat.registry")
local transcript = require("pinion.chat.transcript")
local window = require("pinion.chat.window")

require("pinion.chat.guards")

local M = {}

local last_id = 0

M.current = registry.current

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

---@param chat pinion.Chat
local function settle_all(chat)
  for id in vim.spairs(chat.unsettled) do
    M.settle(chat, id)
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
  chat.state = vim.tbl_extend("force", chat.state, { busy = false, waiting = false, queued = {} })
  if reason then
    local sequel = chat.state.file and "\nYour next prompt continues this session." or ""
    transcript.say(chat, "✗ " .. reason .. sequel, "PinionError")
  end
  window.refresh(chat)
  settle_all(chat)
end

---@return pinion.Chat[]
local function opened()
  return vim.tbl_filter(function(chat)
    return chat.opened
  end, registry.all)
end

---@type pinion.HostListener
M.listener = {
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
  host.start(M.listener)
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
  if not registry.find(true) then
    open(M.current())
  end
end

---@param chat pinion.Chat
function M.show(chat)
  M.tell(chat, "chat.front")
  window.show(chat)
end

--- Makes a chat this tab's and shows it, unless another tab shows it already: then it goes there.
---@param chat pinion.Chat
function M.switch(chat)
  vim.fn.win_gotoid(window.shown_chat() ~= chat and vim.fn.win_findbuf(transcript.buffer(chat))[1] or 0)
  M.show(registry.use(chat))
end

--- Drops a chat that the host no longer has, or has taken with it. Its draft is saved.
---@param chat pinion.Chat
function M.forget(chat)
  chat.opened = false
  settle_all(chat)
  registry.remove(chat)
  window.discard_chat(chat)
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
  local chat = opts.chat or M.current(opts.command)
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
  local chat = window.shown_chat() or M.current(true)
  local id = track(chat, {})
  if chat.opened then
    M.tell(chat, "chat.abort", { id = id })
  else
    M.settle(chat, id)
  end
end

--- Replaces the host. Each chat continues its session.
function M.restart()
  local chat = window.shown_chat() or M.current(true)
  host.stop()
  -- An abort with nothing to stop settles as soon as the new host has drawn the session.
  M.tell(chat, "chat.abort", { id = track(chat, {}) })
end

local group = vim.api.nvim_create_augroup("PinionChats", {})

-- After :cd to another project, the chat in sight gives way to that project's, unless it is in use.
vim.api.nvim_create_autocmd("DirChanged", {
  group = group,
  pattern = { "global", "tabpage" },
  callback = function()
    queue.push_soon(function()
      local shown = window.shown_chat()
      if shown and shown ~= registry.find() and not shown.state.busy and prompt.text(shown) == "" then
        M.show(registry.find() or registry.use(registry.add(require("pinion.folder").current())))
      end
    end)
  end,
})

vim.api.nvim_create_autocmd("TabEnter", {
  group = group,
  callback = function()
    local chat = window.shown_chat() or registry.find()
    if chat then
      host.send("chat.front", { chat = chat.id })
    end
  end,
})

vim.api.nvim_create_autocmd("VimLeavePre", {
  group = group,
  callback = function()
    local detach = require("pinion.detach")
    -- A host that has never been asked anything is not worth keeping.
    local is_used = vim.iter(registry.all):any(function(chat)
      return chat.state.busy or next(chat.unsettled) ~= nil or vim.uv.fs_stat(chat.state.file or "") ~= nil
    end)
    if is_used and detach.is_restarting() then
      detach.detach()
    end
  end,
})

return M
