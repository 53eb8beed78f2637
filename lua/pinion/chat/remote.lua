-- What the host calls: ChatCalls in node/editor/protocol/chat.ts.
local chats = require("pinion.chat")
local completion = require("pinion.chat.completion")
local host = require("pinion.host")
local layout = require("pinion.chat.layout")
local prompt = require("pinion.chat.prompt")
local registry = require("pinion.chat.registry")
local transcript = require("pinion.chat.transcript")
local window = require("pinion.chat.window")

local M = {}

--- Makes a call about one chat, which is dropped if its host has been replaced.
---@param handle fun(chat: pinion.Chat, params: table): any
---@return fun(params: { chat: string }, chan: integer): any
local function about_chat(handle)
  return function(params, chan)
    local chat = registry.by_id(params.chat)
    if chat and host.owns(chan) then
      return handle(chat, params)
    end
  end
end

--- Tells of a chat that is out of sight and has finished, or has a question that another chat keeps from showing.
---@param chat pinion.Chat
---@param state pinion.ChatState
local function announce(chat, state)
  if window.shown_chat() == chat then
    return
  elseif state.waiting and not chat.state.waiting and #registry.all > 1 then
    vim.notify(("Pi has a question (:Pi sessions): %s"):format(state.label), vim.log.levels.WARN)
  elseif chat.state.busy and not state.busy then
    vim.notify(("Pi has finished: %s"):format(state.label))
  end
end

M.frame = about_chat(function(chat, frame)
  transcript.apply(chat, frame)
  if frame.state and not vim.deep_equal(frame.state, chat.state) then
    announce(chat, frame.state)
    chat.state, chat.unsaved = frame.state, nil
    window.refresh(chat)
    vim.cmd.redrawstatus({ bang = true })
  end
  return transcript.viewport(chat)
end)

M.verdict = about_chat(function(chat, params)
  chats.judge(chat, params.id, params.accepted)
end)

M.settled = about_chat(function(chat, params)
  chats.settle(chat, params.id)
end)

M.draft = about_chat(function(chat, params)
  prompt[params.how](chat, params.text)
end)

M.commands = about_chat(function(chat, params)
  completion.set_command_names(params.names)
  require("pinion.chat.actions").set_shortcuts(chat, params.shortcuts)
end)

M.suggest = about_chat(completion.show)
M.show = about_chat(chats.switch)
M.forget = about_chat(chats.forget)

---@param params { cwd: string, inTab: boolean }
function M.create(params)
  if params.inTab then
    vim.cmd.tabnew()
    vim.cmd.tcd({ vim.fn.fnameescape(params.cwd) })
  end
  chats.switch(registry.add(params.cwd))
end

M.hide = about_chat(function(chat)
  if window.shown_chat() == chat then
    window.hide()
  end
end)

---@param params { text: string }
---@return { clipboard: boolean }
function M.copy(params)
  local clipboard = vim.fn.has("clipboard") == 1
  vim.fn.setreg('"', params.text)
  if clipboard then
    vim.fn.setreg("+", params.text)
  end
  return { clipboard = clipboard }
end

--- The address is in the transcript too, for when there is no browser to open.
---@param params { url: string }
function M.browse(params)
  if params.url:find("^https?://") then
    pcall(vim.ui.open, params.url)
  end
end

---@param place { path: string, line: integer?, column: integer? }
function M.jump(place)
  -- A floating chat would cover the file.
  if vim.b.pinion_chat and layout.is_float(0) then
    window.hide()
  end
  require("pinion.editor.windows").open_file(place.path, place.line, place.column)
end

return M
