-- The results of `:Pi edit`, each drawn in its buffer until the user keeps or reverts it.
local bindings = require("pinion.editor.review.bindings")
local formatting = require("pinion.editor.formatting")
local inline = require("pinion.editor.inline")
local ranges = require("pinion.editor.rewrite.ranges")

local api = vim.api

local M = {}

---@class (exact) pinion.RewriteHunk
---@field range pinion.Range
---@field text string What the range held when the hunk was made
---@field other string The original text; of an offer, the model's
---@field offer boolean Whether the model's text is not in the buffer yet
---@field only_change? integer The 'changedtick' at which the model's text is all that differs from the file
---@field seen? { text: string, first: integer, last: integer, other: string[] } When the range last held `text`: the
--- buffer's text, the range's rows, and those whole lines with `other` in them

local namespace = api.nvim_create_namespace("pinion.rewrite.hunks")
local group = api.nvim_create_augroup("pinion.rewrite.hunks", {})
---@type pinion.RewriteHunk[]
local hunks = {}

--- A hunk in whole lines, without those at its ends that are the same on both sides.
---@param hunk pinion.RewriteHunk
---@param at pinion.Corners
---@return pinion.InlineDiff
local function diff_of(hunk, at)
  local lines = api.nvim_buf_get_lines(hunk.range.bufnr, at[1], at[3] + 1, true)
  if not hunk.seen or ranges.text(hunk.range) == hunk.text then
    hunk.seen = {
      text = table.concat(api.nvim_buf_get_lines(hunk.range.bufnr, 0, -1, true), "\n") .. "\n",
      first = at[1],
      last = at[3] + 1,
      other = vim.split(lines[1]:sub(1, at[2]) .. hunk.other .. lines[#lines]:sub(at[4] + 1), "\n"),
    }
  end
  local other = hunk.seen.other
  local head, tail, shorter = 0, 0, math.min(#lines, #other)
  while head < shorter and lines[head + 1] == other[head + 1] do
    head = head + 1
  end
  while head + tail < shorter and lines[#lines - tail] == other[#other - tail] do
    tail = tail + 1
  end
  return { start = at[1] + head, count = #lines - head - tail, other = vim.list_slice(other, head + 1, #other - tail) }
end

---@param bufnr integer
---@return pinion.RewriteHunk[]
local function hunks_in(bufnr)
  return vim.tbl_filter(function(hunk)
    return hunk.range.bufnr == bufnr and ranges.corners(hunk.range) ~= nil
  end, hunks)
end

---@type pinion.ReviewHandlers
local handlers = {
  command = function(args)
    return M.decide(args)
  end,
}

---@param bufnr integer
local function draw(bufnr)
  api.nvim_buf_clear_namespace(bufnr, namespace, 0, -1)
  local own = hunks_in(bufnr)
  for _, hunk in ipairs(own) do
    local diff = diff_of(hunk, assert(ranges.corners(hunk.range)))
    diff.note = (hunk.offer and "Pi's version is above." or "") .. bindings.hint({ "keep", "revert" })
    inline.draw(bufnr, namespace, diff)
  end
  if #own > 0 then
    bindings.attach(bufnr, handlers)
  else
    bindings.detach(handlers, bufnr)
    api.nvim_clear_autocmds({ group = group, buffer = bufnr })
  end
end

--- Makes a hunk that the user had not edited hold the whole lines that a formatter has made of it.
---@param hunk pinion.RewriteHunk
---@param before string
---@param after string
local function reanchor(hunk, before, after)
  local seen, bufnr = assert(hunk.seen, "a hunk is drawn when it is made"), hunk.range.bufnr
  local typed = ranges.follow(seen.text, before, seen.first, seen.last)
  local formatted = ranges.follow(before, after, typed.new_first, typed.new_last)
  if typed.is_changed or formatted.new_last <= formatted.new_first then
    return
  end
  local old = vim.split(before, "\n")
  local other = vim.list_extend(vim.list_slice(old, formatted.first + 1, typed.new_first), seen.other)
  local lines = api.nvim_buf_get_lines(bufnr, formatted.new_first, formatted.new_last, true)
  ranges.remove(hunk.range)
  hunk.range = ranges.new(bufnr, { formatted.new_first, 0, formatted.new_last - 1, #lines[#lines] })
  hunk.text = table.concat(lines, "\n")
  hunk.other = table.concat(vim.list_extend(other, old, typed.new_last + 1, formatted.last), "\n")
end

table.insert(formatting.listeners, function(bufnr, before, after)
  local own = hunks_in(bufnr)
  for _, hunk in ipairs(own) do
    reanchor(hunk, before, after)
  end
  if #own > 0 then
    draw(bufnr)
  end
end)

---@param hunk pinion.RewriteHunk
local function remove(hunk)
  ranges.remove(hunk.range)
  hunks = vim.tbl_filter(function(other)
    return other ~= hunk
  end, hunks)
  draw(hunk.range.bufnr)
end

---@param hunk pinion.RewriteHunk
---@param keep boolean
local function settle(hunk, keep)
  if keep == hunk.offer then
    if ranges.text(hunk.range) ~= hunk.text then
      local words = "You have edited these lines since, so they were left alone. %s ends this."
      return vim.notify(words:format(keep and "Reverting" or "u undoes, and keeping"), vim.log.levels.WARN)
    end
    local bufnr = hunk.range.bufnr
    local is_only_change = hunk.only_change == api.nvim_buf_get_changedtick(bufnr)
    ranges.replace(bufnr, assert(ranges.corners(hunk.range)), hunk.other)
    vim.bo[bufnr].modified = not is_only_change
  end
  remove(hunk)
end

--- Does as `:Pi review {args}`, and says whether that was about any of these hunks.
---@param args string
---@return boolean
function M.decide(args)
  local verb, extent = (args == "close" and "keep all" or args):match("^(%a+) ?(%a*)$")
  if verb ~= "keep" and verb ~= "revert" then
    return false
  end
  local row = vim.fn.line(".") - 1
  local chosen = vim.tbl_filter(function(hunk)
    local at, is_here = ranges.corners(hunk.range), hunk.range.bufnr == api.nvim_get_current_buf()
    -- With no review open, a buffer's only hunk is meant wherever the cursor is.
    local is_only = #hunks_in(hunk.range.bufnr) == 1 and not bindings.is_shared(hunk.range.bufnr)
    local is_meant = at ~= nil and extent == "" and (is_only or (at[1] <= row and row <= at[3]))
    return at ~= nil and (extent == "all" or (is_here and (extent == "file" or is_meant)))
  end, hunks)
  for hunk in vim.iter(chosen):rev() do
    -- Closing leaves the buffer as it is.
    settle(hunk, verb == "keep" and not (args == "close" and hunk.offer))
  end
  return #chosen > 0
end

---@param bufnr integer
---@param at pinion.Corners
---@param text string The model's
---@param offer boolean Whether to leave the buffer as it is
function M.add(bufnr, at, text, offer)
  local old = table.concat(api.nvim_buf_get_text(bufnr, at[1], at[2], at[3], at[4], {}), "\n")
  local was_saved = not vim.bo[bufnr].modified
  local range = ranges.new(bufnr, offer and at or ranges.replace(bufnr, at, text))
  local hunk = { range = range, text = offer and old or text, other = offer and text or old, offer = offer }
  hunk.only_change = was_saved and not offer and api.nvim_buf_get_changedtick(bufnr) or nil
  local undo_step = vim.fn.undotree(bufnr).seq_cur
  table.insert(hunks, hunk)
  api.nvim_create_autocmd({ "TextChanged", "InsertLeave", "BufUnload" }, {
    group = group,
    buffer = bufnr,
    callback = function(event)
      local is_undone = not offer and vim.fn.undotree(bufnr).seq_cur < undo_step
      if is_undone or event.event == "BufUnload" then
        remove(hunk)
        return true
      end
      draw(bufnr)
    end,
  })
  draw(bufnr)
end

return M
