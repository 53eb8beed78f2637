-- Keeps the disk's version in sight where a change to a file met unsaved text.
local compare = require("pinion.editor.compare")
local inline = require("pinion.editor.inline")

local M = {}

---@class (exact) pinion.Conflict
---@field spots { start: integer, count: integer, lines: string[] }[] None where nothing could be merged
---@field lines string[] The whole file

local namespace = vim.api.nvim_create_namespace("pinion.conflicts")
--- The latest for each file, oldest first. They outlast a save, which is what removes that version from the disk.
---@type { path: string, conflict: pinion.Conflict }[]
local known = {}

---@param bufnr integer
---@param conflict pinion.Conflict
---@param stops_save? boolean
function M.add(bufnr, conflict, stops_save)
  local path = vim.api.nvim_buf_get_name(bufnr)
  known = vim.tbl_filter(function(entry)
    return entry.path ~= path
  end, known)
  table.insert(known, { path = path, conflict = conflict })
  for _, spot in ipairs(conflict.spots) do
    local note = "yours stays; above is the disk's"
    inline.draw(bufnr, namespace, { start = spot.start, count = 0, other = spot.lines, note = note })
  end
  vim.api.nvim_create_autocmd({ "BufWritePost", "BufReadPost" }, {
    buffer = bufnr,
    once = true,
    callback = function()
      vim.api.nvim_buf_clear_namespace(bufnr, namespace, 0, -1)
    end,
  })
  local text = "%s changed under your unsaved text. See :Pi review conflict"
  if stops_save then
    text = "Not saved: %s changed on disk. :w again, or :Pi review conflict"
  end
  vim.schedule(function()
    vim.notify(text:format(vim.fs.basename(path)), vim.log.levels.WARN)
  end)
end

--- Shows the current file's conflict, or else the latest.
---@return boolean shown
function M.show()
  local entry = vim.iter(known):find(function(each)
    return each.path == vim.api.nvim_buf_get_name(0)
  end) or known[#known]
  if entry then
    local conflict = entry.conflict
    -- They would push the two sides out of line.
    vim.api.nvim_buf_clear_namespace(vim.fn.bufadd(entry.path), namespace, 0, -1)
    local lnum = conflict.spots[1] and conflict.spots[1].start + 1 or 1
    compare.open({ path = entry.path, lnum = lnum, title = "on disk", lines = conflict.lines })
  end
  return entry ~= nil
end

return M
