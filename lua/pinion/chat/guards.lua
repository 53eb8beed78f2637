-- Keeps a tab's pair of chat windows whole, and in shape, whatever the user does around it.
local buffer = require("pinion.chat.buffer")
local layout = require("pinion.chat.layout")
local queue = require("pinion.editor.queue")
local registry = require("pinion.chat.registry")
local transcript = require("pinion.chat.transcript")
local window = require("pinion.chat.window")

local api = vim.api

local group = api.nvim_create_augroup("PinionWindows", {})

---@param winid? integer
---@return integer?
local function partner_of(winid)
  local windows = window.pair()
  return winid == windows.chat and windows.prompt or winid == windows.prompt and windows.chat or nil
end

--- Moves a buffer that was opened in one of our windows to an ordinary one, and puts ours back.
---@param winid integer
local function pass_on(winid)
  local holds, guest = vim.w[winid].pinion_holds, api.nvim_win_get_buf(winid)
  if not holds or vim.b[guest].pinion_chat then
    return
  elseif not buffer.is_alive(holds.bufnr) then
    vim.w[winid].pinion_holds = nil
    return
  end
  local origin, chat = api.nvim_get_current_win(), assert(registry.by_id(vim.b[holds.bufnr].pinion_chat))
  api.nvim_set_current_win(winid)
  local view = vim.fn.winsaveview()
  require("pinion.editor.windows").open_buffer(guest, winid)
  vim.fn.winrestview({ lnum = view.lnum, col = view.col })
  window.fill(winid, holds.bufnr, holds.kind)
  window.refresh(chat)
  transcript.follow(chat)
  if layout.is_float(winid) then
    window.hide()
  elseif origin ~= winid then
    api.nvim_set_current_win(origin)
  end
end

-- 'winfixbuf' would make :edit fail in the chat, and Telescope open nothing without a word.
api.nvim_create_autocmd({ "WinEnter", "WinLeave" }, {
  group = group,
  callback = function(event)
    if vim.w.pinion_holds and vim.b.pinion_chat then
      vim.wo[0][0].winfixbuf = event.event == "WinLeave"
    end
  end,
})

api.nvim_create_autocmd("BufEnter", {
  group = group,
  callback = function()
    local winid = api.nvim_get_current_win()
    if vim.w.pinion_holds and not vim.b.pinion_chat then
      -- Whatever opens the buffer may not have put the cursor yet.
      queue.push_soon(function()
        if api.nvim_win_is_valid(winid) then
          pass_on(winid)
        end
      end)
    end
  end,
})

-- Closing either window closes both. :only in the transcript closes just the other, and is left at that.
api.nvim_create_autocmd("WinClosed", {
  group = group,
  callback = function(event)
    local partner = partner_of(tonumber(event.match))
    if partner and partner ~= api.nvim_get_current_win() then
      queue.push_soon(function()
        -- The chat may have been shown again since.
        if api.nvim_win_is_valid(partner) and vim.tbl_count(window.pair()) < 2 then
          window.close(partner)
        end
      end)
    end
  end,
})

-- The pair counts as one window for :quit, which so leaves the tab, or Neovim, when nothing else is open.
api.nvim_create_autocmd("QuitPre", {
  group = group,
  callback = function()
    local current = api.nvim_get_current_win()
    local partner = partner_of(current)
    if partner and not layout.is_float(current) then
      api.nvim_win_close(partner, true)
      -- Neovim may refuse to quit, over an unsaved buffer.
      local chat = window.shown_chat()
      vim.schedule(function()
        if chat and api.nvim_get_current_win() == current and window.shown_chat() == chat then
          window.show(chat)
        end
      end)
    end
  end,
})

-- Neovim shares out rows anew when a window comes or goes, such as the quickfix window.
api.nvim_create_autocmd({ "VimResized", "WinNew", "WinClosed" }, {
  group = group,
  callback = function()
    queue.push_soon(window.fit)
  end,
})

-- A session file edits files in whichever window is current, which may be ours, and may want our buffers' names.
api.nvim_create_autocmd("SourcePre", {
  group = group,
  callback = function(event)
    local _, lines = pcall(vim.fn.readfile, event.file, "", 1)
    if lines[1] == "let SessionLoad = 1" then
      vim.iter(api.nvim_list_bufs()):filter(buffer.is_alive):each(window.discard)
    end
  end,
})
