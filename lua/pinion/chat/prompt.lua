-- A chat's prompt buffer and the draft in it, which outlives the buffer and Neovim.
local buffer = require("pinion.chat.buffer")
local drafts = require("pinion.chat.drafts")
local host = require("pinion.host")

local api = vim.api

local M = {}

---@class (exact) pinion.Prompt
---@field bufnr? integer
---@field offered? string The whole draft, when the user has typed none of it
---@field recall? { texts: string[], index: integer } A walk through the history, whose first text is the draft
---@field shortcuts? { key: string, desc: string }[]

local namespace = api.nvim_create_namespace("pinion.prompt")

---@param chat pinion.Chat
---@return string
function M.text(chat)
  return buffer.is_alive(chat.prompt.bufnr) and buffer.text(chat.prompt.bufnr) or ""
end

--- Tells the host the draft, which extensions read without waiting.
---@param chat pinion.Chat
function M.report(chat)
  host.send("chat.draft", { chat = chat.id, text = M.text(chat) })
end

--- The buffer's text, after the draft that a walk through the history hides.
---@param chat pinion.Chat
---@return string
local function unsent(chat)
  local recall = chat.prompt.recall
  local hidden = recall and recall.index > 1 and recall.texts[1] or ""
  return vim.trim(hidden) == "" and M.text(chat) or hidden .. "\n\n" .. M.text(chat)
end

---@param chat pinion.Chat
local function changed(chat)
  local bufnr = M.buffer(chat)
  api.nvim_buf_clear_namespace(bufnr, namespace, 0, -1)
  if M.text(chat) == "" then
    local is_waiting = require("pinion.detach").waits_here()
    local hint =
      { { is_waiting and "A detached Pi waits: :Pi attach" or "Ask Pi   / commands  @ files", "PinionMuted" } }
    api.nvim_buf_set_extmark(bufnr, namespace, 0, 0, { virt_text = hint, virt_text_pos = "overlay" })
  end
  M.report(chat)
  drafts.copy(chat, unsent(chat))
  require("pinion.chat.window").fit()
end

---@param chat pinion.Chat
---@param text string
local function set(chat, text)
  local bufnr, lines = M.buffer(chat), vim.split(text, "\n")
  api.nvim_buf_set_lines(bufnr, 0, -1, false, lines)
  for _, winid in ipairs(vim.fn.win_findbuf(bufnr)) do
    api.nvim_win_set_cursor(winid, { #lines, #lines[#lines] })
  end
  changed(chat)
end

--- The buffer, made again with its draft if the user has deleted it.
---@param chat pinion.Chat
---@return integer bufnr
function M.buffer(chat)
  if buffer.is_alive(chat.prompt.bufnr) then
    return chat.prompt.bufnr
  end
  local bufnr = buffer.create(chat, "prompt")
  chat.prompt = { bufnr = bufnr, shortcuts = chat.prompt.shortcuts }
  set(chat, drafts.take(chat))
  require("pinion.chat.actions").map(chat, bufnr, "prompt")
  require("pinion.chat.completion").attach(chat, bufnr)
  api.nvim_create_autocmd({ "TextChanged", "TextChangedI", "TextChangedP" }, {
    buffer = bufnr,
    callback = function()
      changed(chat)
    end,
  })
  -- Quitting unloads every buffer too.
  api.nvim_create_autocmd("BufUnload", {
    buffer = bufnr,
    once = true,
    callback = function()
      drafts.leave(chat, unsent(chat))
      vim.b[bufnr].pinion_chat = nil
    end,
  })
  return bufnr
end

--- Adds the user's own text after the draft.
---@param chat pinion.Chat
---@param text string
function M.append(chat, text)
  local draft = buffer.text(M.buffer(chat))
  if text ~= "" then
    set(chat, vim.trim(draft) == "" and text or draft:gsub("\n$", "") .. "\n\n" .. text)
  end
end

--- Sets the draft for an extension. What the user has typed is replaced only by a text that holds all of it.
---@param chat pinion.Chat
---@param text string
function M.offer(chat, text)
  local draft = buffer.text(M.buffer(chat))
  local untouched = vim.trim(draft) == "" or draft == chat.prompt.offered
  chat.prompt.offered = untouched and text or nil
  if untouched or text:find(draft, 1, true) then
    set(chat, text)
  else
    M.append(chat, text)
  end
end

---@param chat pinion.Chat
---@param text string
function M.insert(chat, text)
  local bufnr = M.buffer(chat)
  if api.nvim_get_current_buf() == bufnr then
    api.nvim_put(vim.split(text, "\n"), "c", not vim.startswith(api.nvim_get_mode().mode, "i"), true)
  else
    set(chat, M.text(chat) .. text)
  end
end

--- Takes a sent text out of the draft, leaving whatever was typed since.
---@param chat pinion.Chat
---@param text string
function M.remove(chat, text)
  local draft, recall = buffer.text(M.buffer(chat)), chat.prompt.recall
  local from, to = draft:find(text, 1, true)
  chat.prompt.recall = nil
  if from then
    local rest = draft:sub(1, from - 1) .. draft:sub(to + 1)
    set(chat, vim.trim(rest) == "" and "" or rest)
  end
  if recall and recall.index > 1 then
    M.append(chat, recall.texts[1])
  end
end

--- Sends the draft. It stays until the host has taken it.
---@param chat pinion.Chat
---@param follow_up boolean
function M.submit(chat, follow_up)
  local text = M.text(chat)
  for _, submission in vim.spairs(chat.unsettled) do
    -- A text that is still on its way is not sent twice.
    if submission.from_draft and submission.text and vim.startswith(text, submission.text) then
      text = text:sub(#submission.text + 1)
    end
  end
  if vim.trim(text) ~= "" then
    -- Until it changes, the draft is not being typed: it gets no completion, and a question may take the cursor.
    vim.b.pinion_sent = vim.b.changedtick
    require("pinion.chat").send(text, { chat = chat, follow_up = follow_up, from_draft = true })
  end
end

--- Shows an older (1) or newer (-1) prompt. The draft, and edits to recalled prompts, wait in their places.
---@param chat pinion.Chat
---@param step 1|-1
function M.recall(chat, step)
  local recall = chat.prompt.recall or { texts = { "", unpack(require("pinion.chat.history").list()) }, index = 1 }
  chat.prompt.recall = recall
  if recall.texts[recall.index + step] then
    recall.texts[recall.index] = M.text(chat)
    recall.index = recall.index + step
    set(chat, recall.texts[recall.index])
  end
end

return M
