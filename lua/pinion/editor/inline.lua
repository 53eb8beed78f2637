-- Draws, in a real buffer, lines that it does not hold.
local M = {}

--- More than this would push the file's own text off the screen. The side-by-side view has them all.
local MAX_LINES = 40

---@class (exact) pinion.InlineDiff
---@field start integer The first of the buffer's lines, from 0; their number for the end
---@field count integer
---@field other string[] The lines to draw above them
---@field note? string

vim.api.nvim_set_hl(0, "PinionAddedLine", { link = "DiffAdd", default = true })
vim.api.nvim_set_hl(0, "PinionRemovedLine", { link = "DiffDelete", default = true })
vim.api.nvim_set_hl(0, "PinionNote", { link = "DiagnosticVirtualTextInfo", default = true })

---@param bufnr integer
---@param lines string[]
---@return [string, string][][]
local function virtual_lines(bufnr, lines)
  local tab = (" "):rep(vim.bo[bufnr].tabstop)
  local drawn = {}
  for index, line in ipairs(vim.list_slice(lines, 1, MAX_LINES)) do
    drawn[index] = { { (line:gsub("%z", "^@"):gsub("\t", tab)), "PinionRemovedLine" } }
  end
  if #lines > MAX_LINES then
    table.insert(drawn, { { ("and %d more lines"):format(#lines - MAX_LINES), "PinionNote" } })
  end
  return drawn
end

---@param bufnr integer
---@param namespace integer
---@param diff pinion.InlineDiff
function M.draw(bufnr, namespace, diff)
  local last = vim.api.nvim_buf_line_count(bufnr)
  local row = math.min(diff.start, last - 1)
  vim.api.nvim_buf_set_extmark(bufnr, namespace, row, 0, {
    virt_lines = virtual_lines(bufnr, diff.other),
    virt_lines_above = diff.start < last,
    virt_text = diff.note and { { (diff.note:gsub("%c", " ")), "PinionNote" } },
  })
  if diff.count > 0 then
    local end_row = math.min(row + diff.count, last) - 1
    vim.api.nvim_buf_set_extmark(bufnr, namespace, row, 0, { end_row = end_row, line_hl_group = "PinionAddedLine" })
  end
  -- Lines above a window's first are drawn only once it is scrolled up to them.
  for _, winid in ipairs(vim.fn.win_findbuf(bufnr)) do
    if vim.fn.line("w0", winid) == diff.start + 1 then
      vim.api.nvim_win_call(winid, function()
        vim.fn.winrestview({ topfill = math.min(#diff.other, MAX_LINES + 1) })
      end)
    end
  end
end

return M
