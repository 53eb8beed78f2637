-- A file beside another version of it, in Neovim's diff mode.
local keys = require("pinion.keys")
local windows = require("pinion.editor.windows")

local M = {}

--- Opens a tab of its own, so that the user's windows keep their layout and options.
---@param params { path: string, lnum: integer, title: string, lines: string[] }
function M.open(params)
  local file = windows.load(params.path)
  local other = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(other, 0, -1, true, params.lines)
  vim.api.nvim_buf_set_name(other, ("pinion://%d/%s (%s)"):format(other, vim.fs.basename(params.path), params.title))
  vim.bo[other].bufhidden = "wipe"
  vim.bo[other].modifiable = false
  vim.bo[other].filetype = vim.bo[file].filetype

  vim.cmd("tab split")
  local tab, right = vim.api.nvim_get_current_tabpage(), vim.api.nvim_get_current_win()
  vim.wo[right].winfixbuf = false
  vim.api.nvim_win_set_buf(right, file)
  local left = vim.api.nvim_open_win(other, false, { split = "left" })
  vim.wo[left].winfixbuf = true
  for _, winid in ipairs({ left, right }) do
    vim.api.nvim_win_call(winid, vim.cmd.diffthis)
  end
  windows.open_file(params.path, params.lnum)
  -- A scroll by a Normal mode command also brings the other side into line.
  vim.cmd("normal! zz")

  local function close()
    if vim.api.nvim_tabpage_is_valid(tab) and #vim.api.nvim_list_tabpages() > 1 then
      local number = vim.api.nvim_tabpage_get_number(tab)
      vim.api.nvim_win_call(vim.api.nvim_tabpage_get_win(tab), function()
        vim.cmd("diffoff!")
      end)
      vim.cmd("hide tabclose " .. number)
    end
  end
  keys.map(other, "review", { { name = "leave", keys = "q", desc = "Close the side-by-side view", run = close } })
  vim.t[tab].pinion_compare = close
  vim.api.nvim_create_autocmd("WinClosed", {
    pattern = { tostring(left), tostring(right) },
    once = true,
    callback = function()
      require("pinion.editor.queue").push_soon(close)
    end,
  })
end

--- Closes the side-by-side view if it is the current tab.
---@return boolean closed
function M.leave()
  local close = vim.t.pinion_compare
  if close then
    close()
  end
  return close ~= nil
end

return M
