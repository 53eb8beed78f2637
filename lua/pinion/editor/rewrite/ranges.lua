-- A range of a buffer that follows the user's typing. What they type at its edges stays outside it.
local api = vim.api

local M = {}

local namespace = api.nvim_create_namespace("pinion.rewrite.ranges")

---@class (exact) pinion.Range
---@field bufnr integer
---@field mark integer

---@alias pinion.Corners [integer, integer, integer, integer] Start row and byte, end row and byte, from 0

---@param bufnr integer
---@param corners pinion.Corners
---@param look? vim.api.keyset.set_extmark
---@return pinion.Range
function M.new(bufnr, corners, look)
  local extent = { end_row = corners[3], end_col = corners[4], right_gravity = true, end_right_gravity = false }
  local mark =
    api.nvim_buf_set_extmark(bufnr, namespace, corners[1], corners[2], vim.tbl_extend("error", extent, look or {}))
  return { bufnr = bufnr, mark = mark }
end

---@param range pinion.Range
function M.remove(range)
  if api.nvim_buf_is_valid(range.bufnr) then
    api.nvim_buf_del_extmark(range.bufnr, namespace, range.mark)
  end
end

--- Where a range is now, or nothing once its buffer has been closed.
---@param range pinion.Range
---@return pinion.Corners?
function M.corners(range)
  local bufnr = range.bufnr
  local found = api.nvim_buf_is_loaded(bufnr)
    and api.nvim_buf_get_extmark_by_id(bufnr, namespace, range.mark, { details = true })
  if not (found and found[3]) then
    return nil
  end
  -- Deleting the last lines, or reading the file again, leaves marks beyond the text.
  ---@param row integer
  ---@param col integer
  ---@return integer row, integer col
  local function clamp(row, col)
    local kept = math.min(row, api.nvim_buf_line_count(bufnr) - 1)
    local length = #api.nvim_buf_get_lines(bufnr, kept, kept + 1, true)[1]
    return kept, kept < row and length or math.min(col, length)
  end
  local row, col = clamp(found[1], found[2])
  local end_row, end_col = clamp(found[3].end_row, found[3].end_col)
  local is_crossed = end_row < row or (end_row == row and end_col < col)
  return is_crossed and { end_row, end_col, end_row, end_col } or { row, col, end_row, end_col }
end

---@param range pinion.Range
---@return string?
function M.text(range)
  local at = M.corners(range)
  return at and table.concat(api.nvim_buf_get_text(range.bufnr, at[1], at[2], at[3], at[4], {}), "\n")
end

--- Replaces text as an undo step of its own, even in Insert mode, and gives the new text's corners.
---@param bufnr integer
---@param at pinion.Corners
---@param text string
---@return pinion.Corners
function M.replace(bufnr, at, text)
  local break_undo = require("pinion.editor.buffers").break_undo
  local lines = vim.split(text, "\n")
  api.nvim_buf_call(bufnr, break_undo)
  require("pinion.editor.formatting").apart(bufnr, function()
    api.nvim_buf_set_text(bufnr, at[1], at[2], at[3], at[4], lines)
  end)
  api.nvim_buf_call(bufnr, break_undo)
  return { at[1], at[2], at[1] + #lines - 1, #lines[#lines] + (#lines == 1 and at[2] or 0) }
end

--- Where some lines of one text are in the next. They grow to hold each change that they have a part in.
---@param before string
---@param after string
---@param first integer From 0
---@param last integer Past the end
---@return { first: integer, last: integer, new_first: integer, new_last: integer, is_changed: boolean }
function M.follow(before, after, first, last)
  ---@diagnostic disable-next-line: deprecated
  local hunks = (vim.text.diff or vim.diff)(before, after, { result_type = "indices" }) --[[@as integer[][] ]]
  local above, inside, is_changed = 0, 0, false
  for _, hunk in ipairs(hunks) do
    local start, growth = hunk[2] == 0 and hunk[1] or hunk[1] - 1, hunk[4] - hunk[2]
    if start + hunk[2] <= first then
      above = above + growth
    elseif start < last then
      inside, is_changed = inside + growth, true
      if growth ~= 0 then
        first, last = math.min(first, start), math.max(last, start + hunk[2])
      end
    end
  end
  return {
    first = first,
    last = last,
    new_first = first + above,
    new_last = last + above + inside,
    is_changed = is_changed,
  }
end

return M
