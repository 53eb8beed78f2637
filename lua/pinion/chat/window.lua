-- The pair of windows in which a tab shows a chat.
local bars = require("pinion.chat.bars")
local buffer = require("pinion.chat.buffer")
local config = require("pinion.config")
local layout = require("pinion.chat.layout")
local prompt = require("pinion.chat.prompt")
local transcript = require("pinion.chat.transcript")

local api = vim.api

local M = {}

local PROMPT_SHARE = 0.4
local COMMON = {
  number = false,
  relativenumber = false,
  signcolumn = "no",
  foldcolumn = "0",
  statuscolumn = "",
  colorcolumn = "",
  cursorline = false,
  cursorcolumn = false,
  list = false,
  spell = false,
  diff = false,
  scrollbind = false,
  cursorbind = false,
  wrap = true,
  linebreak = true,
  breakindent = true,
  scrolloff = 0,
  foldmethod = "manual",
  fillchars = "fold: ,eob: ",
  winfixwidth = true,
}
-- The bars are there to be read from any window, and many colour schemes all but hide those of the others.
local HIGHLIGHTS = "NormalFloat:Normal,WinBarNC:WinBar"
local OPTIONS = {
  chat = {
    breakindentopt = "list:-1",
    foldenable = true,
    foldlevel = 0,
    foldtext = "",
    smoothscroll = true,
    conceallevel = 2,
    concealcursor = "",
    winhighlight = "Folded:PinionFolded," .. HIGHLIGHTS,
  },
  prompt = { winfixheight = true, winhighlight = HIGHLIGHTS },
}

--- This tab's chat windows, by kind.
---@return { chat: integer?, prompt: integer? }
function M.pair()
  local found = {}
  for _, winid in ipairs(api.nvim_tabpage_list_wins(0)) do
    local bufnr = api.nvim_win_get_buf(winid)
    local kind = vim.b[bufnr].pinion_chat and api.nvim_buf_get_name(bufnr):match("^pinion://(%a+)")
    if kind then
      found[kind] = found[kind] or winid
    end
  end
  return found
end

--- The chat that this tab shows.
---@return pinion.Chat?
function M.shown_chat()
  local windows = M.pair()
  local winid = windows.chat or windows.prompt
  return winid and require("pinion.chat.registry").by_id(vim.b[api.nvim_win_get_buf(winid)].pinion_chat)
end

---@param chat pinion.Chat
---@return boolean
function M.is_shown(chat)
  local windows = M.pair()
  return M.shown_chat() == chat and windows.chat ~= nil and windows.prompt ~= nil
end

--- Writes a chat's state above its windows.
---@param chat pinion.Chat
function M.refresh(chat)
  for part, bar in pairs({ transcript = bars.transcript(chat.state), prompt = bars.prompt(chat.state) }) do
    for _, winid in ipairs(buffer.is_alive(chat[part].bufnr) and vim.fn.win_findbuf(chat[part].bufnr) or {}) do
      if vim.wo[winid].winbar ~= bar then
        vim.wo[winid][0].winbar = bar
      end
    end
  end
end

--- Makes the prompt as tall as its text, within bounds.
function M.fit()
  local windows = M.pair()
  if windows.chat and windows.prompt then
    local most = math.floor(vim.o.lines * PROMPT_SHARE)
    local count = api.nvim_buf_line_count(api.nvim_win_get_buf(windows.prompt))
    local rows = count < most and math.min(api.nvim_win_text_height(windows.prompt, {}).all, most) or most
    -- One more for the winbar.
    local height = math.max(rows, config.values.window.prompt_height) + 1
    if height ~= api.nvim_win_get_height(windows.prompt) or layout.is_float(windows.prompt) then
      layout.divide(windows.chat, windows.prompt, height)
    end
  end
end

--- Puts one of our buffers in a window, with our options and then its filetype, so that the user's settings win.
---@param winid integer
---@param bufnr integer
---@param kind "chat"|"prompt"
function M.fill(winid, bufnr, kind)
  vim.w[winid].pinion_holds = { bufnr = bufnr, kind = kind }
  vim.wo[winid][0].winfixbuf = false
  api.nvim_win_set_buf(winid, bufnr)
  for name, value in pairs(vim.tbl_extend("error", COMMON, OPTIONS[kind])) do
    vim.wo[winid][0][name] = value
  end
  -- Pickers and the quickfix list pass over a fixed window. What is opened from inside it moves on: see guards.lua.
  vim.wo[winid][0].winfixbuf = winid ~= api.nvim_get_current_win()
  -- The default status line would show a cut-off path and a position.
  if vim.go.statusline == api.nvim_get_option_info2("statusline", {}).default then
    vim.wo[winid][0].statusline = kind == "chat" and " %t%=%P " or " %t"
  end
  api.nvim_win_call(winid, function()
    vim.bo.filetype = "pinion-" .. kind
  end)
end

--- Shows a chat in this tab, in the place of any other. The cursor stays where it is unless the chat covers it.
---@param chat pinion.Chat
function M.show(chat)
  if config.values.window.layout == "tab" and not M.shown_chat() then
    vim.fn.win_gotoid(vim.fn.win_findbuf(transcript.buffer(chat))[1] or 0)
  end
  if M.is_shown(chat) then
    return
  end
  if not M.pair().chat then
    M.hide()
  end
  local origin, windows = api.nvim_get_current_win(), M.pair()
  local above = windows.chat or layout.open(transcript.buffer(chat))
  M.fill(above, transcript.buffer(chat), "chat")
  local below = windows.prompt or layout.open_below(above, prompt.buffer(chat))
  M.fill(below, prompt.buffer(chat), "prompt")
  local covers = layout.is_float(above) or api.nvim_win_get_tabpage(origin) ~= api.nvim_get_current_tabpage()
  api.nvim_set_current_win(covers and below or origin)
  M.refresh(chat)
  M.fit()
  transcript.follow(chat)
  transcript.report(chat, true)
end

---@param chat pinion.Chat
function M.focus_prompt(chat)
  M.show(chat)
  api.nvim_set_current_win(M.pair().prompt)
  api.nvim_win_set_cursor(0, { api.nvim_buf_line_count(0), 0 })
  vim.cmd("startinsert!")
end

--- Goes from one of the pair to the other.
---@param chat pinion.Chat
function M.switch(chat)
  if api.nvim_get_current_win() == M.pair().prompt then
    vim.cmd.stopinsert()
    api.nvim_set_current_win(M.pair().chat)
  else
    M.focus_prompt(chat)
  end
end

---@param winid integer
function M.close(winid)
  -- Neovim's last window cannot close, so an empty one takes its place.
  if api.nvim_win_is_valid(winid) and not pcall(api.nvim_win_close, winid, true) then
    api.nvim_open_win(api.nvim_create_buf(true, false), true, { split = "left", win = -1 })
    vim.cmd(
      "setlocal "
        .. table.concat(vim.tbl_keys(vim.tbl_extend("force", COMMON, OPTIONS.chat)), "< ")
        .. "< winbar= statusline<"
    )
    api.nvim_win_close(winid, true)
  end
end

--- Closes this tab's chat windows. The chat goes on.
function M.hide()
  if vim.b.pinion_chat then
    vim.cmd.stopinsert()
  end
  local windows = M.pair()
  M.close(windows.prompt or -1)
  M.close(windows.chat or -1)
end

---@param bufnr integer
function M.discard(bufnr)
  vim.iter(vim.fn.win_findbuf(bufnr)):each(M.close)
  api.nvim_buf_delete(bufnr, { force = true })
end

---@param chat pinion.Chat
function M.discard_chat(chat)
  vim.iter({ chat.prompt.bufnr or -1, chat.transcript.bufnr or -1 }):filter(buffer.is_alive):each(M.discard)
end

--- Removes what a session file made of one of our buffers.
---@param bufnr integer
function M.discard_restored(bufnr)
  vim.schedule(function()
    if api.nvim_buf_is_valid(bufnr) and not buffer.is_alive(bufnr) and not vim.b[bufnr].terminal_job_id then
      M.discard(bufnr)
    end
  end)
end

return M
