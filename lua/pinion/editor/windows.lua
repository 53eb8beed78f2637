-- Finds a window for a file.
local M = {}

--- Whether a window can show `bufnr` without taking anything from the user.
---@param winid integer
---@param bufnr integer
---@return boolean
local function can_show(winid, bufnr)
  if winid == 0 or vim.api.nvim_win_get_config(winid).relative ~= "" then
    return false
  end
  local shown = vim.api.nvim_win_get_buf(winid)
  local wo, bo = vim.wo[winid], vim.bo[shown]
  local hides = bo.bufhidden == "hide" or (bo.bufhidden == "" and vim.o.hidden)
  local is_ordinary = bo.buftype == "" and not (wo.winfixbuf or wo.previewwindow or wo.diff)
  return shown == bufnr or (is_ordinary and (hides or not bo.modified))
end

--- A window of this tab: one that shows the buffer, else the current one, the previous one or any other.
---@param bufnr integer
---@param except? integer
---@return integer? winid
local function find_window(bufnr, except)
  local all = vim.api.nvim_tabpage_list_wins(0)
  local candidates = vim.list_extend({ vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")) }, all)
  local usable = vim.tbl_filter(function(winid)
    return winid ~= except and can_show(winid, bufnr)
  end, candidates)
  return vim.iter(usable):find(function(winid)
    return vim.api.nvim_win_get_buf(winid) == bufnr
  end) or usable[1]
end

--- Runs something that reads a file, with no question about another Neovim's swap file, which stays as it is.
---@param read fun()
function M.without_swap_prompt(read)
  local shortmess = vim.o.shortmess
  vim.opt.shortmess:append("A")
  local ok, err = pcall(read)
  vim.o.shortmess = shortmess
  if not ok then
    -- An autocommand of the user's has failed, which is theirs to see and no reason to stop.
    vim.notify(tostring(err), vim.log.levels.ERROR)
  end
end

--- Neovim makes its window for work on hidden buffers at first need, as a full-screen copy of the current one. A
--- terminal in that one would keep the screen's size, so this causes the first need from elsewhere.
function M.spare_terminals()
  local shown, hidden = vim.api.nvim_create_buf(false, true), vim.api.nvim_create_buf(false, true)
  local place = { relative = "editor", row = 0, col = 0, width = 1, height = 1, hide = true, noautocmd = true }
  vim.api.nvim_win_call(vim.api.nvim_open_win(shown, false, place), function()
    vim.api.nvim_buf_call(hidden, function() end)
  end)
  vim.api.nvim_buf_delete(shown, { force = true })
  vim.api.nvim_buf_delete(hidden, { force = true })
end

---@param path string
---@return integer bufnr
function M.load(path)
  local bufnr = vim.fn.bufadd(path)
  M.without_swap_prompt(function()
    vim.fn.bufload(bufnr)
  end)
  vim.bo[bufnr].buflisted = true
  return bufnr
end

--- Shows a buffer in an ordinary window, which is made if there is none, and goes there.
---@param bufnr integer
---@param except? integer A window that will not do
function M.open_buffer(bufnr, except)
  local winid = find_window(bufnr, except)
  if winid then
    vim.api.nvim_set_current_win(winid)
    vim.cmd("normal! m'")
    vim.api.nvim_win_set_buf(winid, bufnr)
  else
    vim.api.nvim_open_win(bufnr, true, { split = "left", win = -1 })
  end
end

--- The same for a file, and a place in it.
---@param path string
---@param lnum? integer From 1
---@param col? integer From 1, in bytes
function M.open_file(path, lnum, col)
  local bufnr = M.load(path)
  M.open_buffer(bufnr)
  if lnum then
    local line = math.max(1, math.min(lnum, vim.api.nvim_buf_line_count(bufnr)))
    vim.api.nvim_win_set_cursor(0, { line, math.max(0, (col or 1) - 1) })
    vim.cmd("normal! zv")
  end
end

return M
